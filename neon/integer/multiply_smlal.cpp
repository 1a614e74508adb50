// Armv8.0 NEON. Two products of bytes can overflow 16 bits, so the bytes are widened first.
#if defined(__aarch64__)

#include "neon/gemm/unrolling.hpp"
// Only now, so that its setting holds for them too.
#include <arm_neon.h>

#include "neon/integer/register_tiles-inl.hpp"

namespace tercet::neon::integer {
namespace {

struct Smlal {
  using Vector = int32x4_t;
  static constexpr int kStripRows = 4;
  static constexpr int kPanelVectors = 4;

  template <int kRows, int kVectors>
  static TERCET_INLINE void accumulate(Vector (&sums)[kRows][kVectors], const gemm::Source left,
                                       const std::byte* right, std::int64_t words) {
    for (std::int64_t k = 0; k < words; ++k, right += kPanelVectors * sizeof(Vector)) {
      int16x8_t factors[kRows];
      TERCET_UNROLLED for (int row = 0; row < kRows; ++row) {
        factors[row] = vmovl_s8(vreinterpret_s8_s32(vdup_n_s32(word_at(left.address(row), k))));
      }
      const int8x16x4_t steps = vld4q_s8(reinterpret_cast<const std::int8_t*>(right));
      add_step<0>(sums, factors, steps.val[0]);
      add_step<1>(sums, factors, steps.val[1]);
      add_step<2>(sums, factors, steps.val[2]);
      add_step<3>(sums, factors, steps.val[3]);
    }
  }

  template <int kLane, int kRows, int kVectors>
  static TERCET_INLINE void add_step(Vector (&sums)[kRows][kVectors],
                                     const int16x8_t (&factors)[kRows], int8x16_t bytes) {
    const int16x8_t halves[] = {vmovl_s8(vget_low_s8(bytes)), vmovl_high_s8(bytes)};
    TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
      const int16x8_t terms = halves[i / 2];
      TERCET_UNROLLED for (int row = 0; row < kRows; ++row) {
        Vector& sum = sums[row][i];
        sum = i % 2 == 0 ? vmlal_laneq_s16(sum, vget_low_s16(terms), factors[row], kLane)
                         : vmlal_high_laneq_s16(sum, terms, factors[row], kLane);
      }
    }
  }
};

}  // namespace

Multiplier smlal_multiplier() {
  using Tiles = RegisterTiles<Smlal>;
  return {"smlal", Tiles::multiply, Tiles::kRows, Tiles::kColumns, /*right_is_signed=*/true};
}

}  // namespace tercet::neon::integer

#endif
