// Armv8.2's sdot adds four products of signed bytes to each lane.
#if defined(__aarch64__)

#include "neon/gemm/unrolling.hpp"
// Only now, so that its setting holds for them too.
#include <arm_neon.h>

#include "neon/integer/register_tiles-inl.hpp"

namespace tercet::neon::integer {
namespace {

// 20 sums, 5 vectors of the left and 4 of the right leave 3 registers free.
struct Sdot {
  using Vector = int32x4_t;
  static constexpr int kStripRows = 5;
  static constexpr int kPanelVectors = 4;
  static constexpr std::int64_t kStep = kPanelVectors * sizeof(Vector);

  template <int kRows, int kVectors>
  static TERCET_INLINE void accumulate(Vector (&sums)[kRows][kVectors], const gemm::Source left,
                                       const std::byte* right, std::int64_t words) {
    int8x16_t factors[kRows];
    int8x16_t terms[kVectors];
    std::int64_t k = 0;
    for (; k + 4 <= words; k += 4, right += 4 * kStep) {
      TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) terms[i] =
          load(right + i * sizeof(Vector));
      TERCET_UNROLLED for (int row = 0; row < kRows; ++row) {
        factors[row] = load(left.address(row) + k * kWordBytes);
      }
      add_word<0, true>(sums, factors, terms, right + kStep);
      add_word<1, true>(sums, factors, terms, right + 2 * kStep);
      add_word<2, true>(sums, factors, terms, right + 3 * kStep);
      add_word<3, false>(sums, factors, terms, nullptr);
    }
    for (; k < words; ++k, right += kStep) {
      TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) terms[i] =
          load(right + i * sizeof(Vector));
      TERCET_UNROLLED for (int row = 0; row < kRows; ++row) {
        factors[row] = vreinterpretq_s8_s32(vdupq_n_s32(word_at(left.address(row), k)));
      }
      add_word<0, false>(sums, factors, terms, nullptr);
    }
  }

  static TERCET_INLINE int8x16_t load(const std::byte* from) {
    return vld1q_s8(reinterpret_cast<const std::int8_t*>(from));
  }

  // With kReloads, each half of `terms` is loaded from `next` while the other is in use.
  template <int kLane, bool kReloads, int kRows, int kVectors>
  static TERCET_INLINE void add_word(Vector (&sums)[kRows][kVectors],
                                     const int8x16_t (&factors)[kRows],
                                     int8x16_t (&terms)[kVectors], const std::byte* next) {
    TERCET_UNROLLED for (int half = 0; half < kVectors; half += 2) {
      const int end = std::min(half + 2, kVectors);
      TERCET_UNROLLED for (int row = 0; row < kRows; ++row) {
        TERCET_UNROLLED for (int i = half; i < end; ++i) sums[row][i] =
            vdotq_laneq_s32(sums[row][i], terms[i], factors[row], kLane);
      }
      if constexpr (!kReloads) continue;
      TERCET_UNROLLED for (int i = half; i < end; ++i) terms[i] = load(next + i * sizeof(Vector));
    }
  }
};

}  // namespace

Multiplier sdot_multiplier() {
  using Tiles = RegisterTiles<Sdot>;
  return {"sdot", Tiles::multiply, Tiles::kRows, Tiles::kColumns, /*right_is_signed=*/true};
}

}  // namespace tercet::neon::integer

#endif
