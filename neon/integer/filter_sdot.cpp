// A ByteFiltering by Armv8.2's sdot. The four bytes of a lane hold a triple's values for two
// neighbouring sums, so two loads serve 16 of them, as four vectors that take turns.
#if defined(__aarch64__)

#include "neon/gemm/unrolling.hpp"
// Only now, so that its setting holds for them too.
#include <arm_neon.h>

#include "neon/integer/loops.hpp"

namespace tercet::neon::integer {
namespace {

// Filters from `first` on, in runs of kUnits and then in ever shorter ones.
template <int kUnits>
void filter_units(const ByteFiltering job, std::int64_t first) {
  const int32x4_t start = vdupq_n_s32(job.start);
  for (; first + kUnits * kLineUnit <= job.count; first += kUnits * kLineUnit) {
    int32x4_t sums[kUnits][4];
    TERCET_UNROLLED for (auto& unit : sums) {
      TERCET_UNROLLED for (int32x4_t& sum : unit) sum = start;
    }
    for (const TapTriple& triple : job.triples) {
      const int8x8_t weights = vld1_s8(triple.weights.data());
      const std::int8_t* from = job.values + first + triple.offset;
      TERCET_OPAQUE(from);
      int8x16_t values[kUnits][2];  // All loads come first, or an in-order core waits for each.
      TERCET_UNROLLED for (int i = 0; i < 2 * kUnits; ++i) values[i % kUnits][i / kUnits] =
          vld1q_s8(from + i % kUnits * kLineUnit + i / kUnits * 2);
      TERCET_UNROLLED for (int i = 0; i < 2 * kUnits; ++i) {
        const int8x16_t bytes = values[i % kUnits][i / kUnits];
        int32x4_t* const pair = &sums[i % kUnits][i / kUnits * 2];
        pair[0] = vdotq_lane_s32(pair[0], bytes, weights, 0);
        pair[1] = vdotq_lane_s32(pair[1], bytes, weights, 1);
      }
    }
    TERCET_UNROLLED for (int i = 0; i < kUnits; ++i) {
      vst4q_s32(job.sums + first + i * kLineUnit,
                (int32x4x4_t{{sums[i][0], sums[i][1], sums[i][2], sums[i][3]}}));
    }
  }
  if constexpr (kUnits > 1) filter_units<kUnits / 2>(job, first);
}

}  // namespace

void filter_bytes_by_sdot(const ByteFiltering& job) { filter_units<4>(job, 0); }

}  // namespace tercet::neon::integer

#endif
