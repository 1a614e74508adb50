// AVX-512 VNNI: vpdpbusd adds four products of an unsigned and a signed byte to each lane.
#if defined(__x86_64__)

#include <hwy/base.h>
#include <immintrin.h>

#include <array>
#include <cstring>
#include <utility>

#include "neon/integer/multiply.hpp"

HWY_PUSH_ATTRIBUTES("avx512f,avx512vnni")
#include "neon/integer/register_tiles-inl.hpp"

namespace tercet::neon::integer {
namespace {

struct Vnni {
  using Vector = std::int32_t __attribute__((vector_size(64)));
  static constexpr int kStripRows = 6;
  static constexpr int kPanelVectors = 4;

  template <int kRows, int kVectors>
  static TERCET_INLINE void accumulate(Vector (&sums)[kRows][kVectors], const gemm::Source left,
                                       const std::byte* right, std::int64_t words) {
    for (std::int64_t k = 0; k < words; ++k, right += kPanelVectors * sizeof(Vector)) {
      __m512i terms[kVectors];
      TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
        terms[i] = _mm512_loadu_si512(right + i * sizeof(Vector));
      }
      TERCET_UNROLLED for (int row = 0; row < kRows; ++row) {
        const __m512i factors = _mm512_set1_epi32(word_at(left.address(row), k));
        TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
          sums[row][i] = Vector(_mm512_dpbusd_epi32(__m512i(sums[row][i]), terms[i], factors));
        }
      }
    }
  }
};

}  // namespace
}  // namespace tercet::neon::integer
HWY_POP_ATTRIBUTES

namespace tercet::neon::integer {

Multiplier vnni_multiplier() {
  using Tiles = RegisterTiles<Vnni>;
  return {"vnni", Tiles::multiply, Tiles::kRows, Tiles::kColumns, /*right_is_signed=*/false};
}

}  // namespace tercet::neon::integer

#endif
