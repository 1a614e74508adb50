// AVX2. pmaddubsw would saturate, so the even and the odd bytes are widened to 16 bits for pmaddwd.
#if defined(__x86_64__)

#include <hwy/base.h>
#include <immintrin.h>

#include <array>
#include <cstring>
#include <utility>

#include "neon/integer/multiply.hpp"

HWY_PUSH_ATTRIBUTES("avx2")
#include "neon/integer/register_tiles-inl.hpp"

namespace tercet::neon::integer {
namespace {

// Its left is widened already: each word has become two, of its even and of its odd bytes.
struct Pmaddwd {
  using Vector = std::uint32_t __attribute__((vector_size(32)));
  static constexpr int kStripRows = 4;
  static constexpr int kPanelVectors = 2;

  template <int kRows, int kVectors>
  static TERCET_INLINE void accumulate(Vector (&sums)[kRows][kVectors], const gemm::Source left,
                                       const std::byte* right, std::int64_t words) {
    for (std::int64_t k = 0; k < words; ++k, right += kPanelVectors * sizeof(Vector)) {
      __m256i even[kVectors];
      __m256i odd[kVectors];
      TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
        const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(right) + i);
        even[i] = _mm256_and_si256(bytes, _mm256_set1_epi16(0xFF));
        odd[i] = _mm256_srli_epi16(bytes, 8);
      }
      add_pairs(sums, left, 2 * k, even);
      add_pairs(sums, left, 2 * k + 1, odd);
    }
  }

  template <int kRows, int kVectors>
  static TERCET_INLINE void add_pairs(Vector (&sums)[kRows][kVectors], const gemm::Source& left,
                                      std::int64_t pair, const __m256i (&terms)[kVectors]) {
    TERCET_UNROLLED for (int row = 0; row < kRows; ++row) {
      const __m256i factors = _mm256_set1_epi32(word_at(left.address(row), pair));
      TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
        sums[row][i] += Vector(_mm256_madd_epi16(terms[i], factors));
        // Keeps the compiler from gathering the products first, which spills them.
        asm("" : "+x"(sums[row][i]));
      }
    }
  }
};

void widen_row(const std::byte* from, std::int64_t words, __m256i* to) {
  const __m128i evens_first = _mm_setr_epi8(0, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 14, 13, 15);
  for (std::int64_t i = 0; i < gemm::divide_up(words, 4); ++i) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from) + i);
    to[i] = _mm256_cvtepi8_epi16(_mm_shuffle_epi8(bytes, evens_first));
  }
}

using Tiles = RegisterTiles<Pmaddwd>;

// Each strip of the left is widened once for all the panels.
void multiply(const Multiplication& block) {
  __m256i widened[Tiles::kRows][kMaxBlockDepth / 16];
  Multiplication strip = block;
  strip.left = {reinterpret_cast<const std::byte*>(widened), sizeof(widened[0]), 1};
  for (std::int64_t first = 0; first < block.rows; first += Tiles::kRows) {
    strip.rows = std::min(Tiles::kRows, block.rows - first);
    strip.sums = block.sums.from(first, 0);
    strip.start = block.start.from(first, 0);
    for (std::int64_t row = 0; row < strip.rows; ++row) {
      widen_row(block.left.address(first + row), block.words, widened[row]);
    }
    Tiles::multiply(strip);
  }
}

}  // namespace
}  // namespace tercet::neon::integer
HWY_POP_ATTRIBUTES

namespace tercet::neon::integer {

Multiplier pmaddwd_multiplier() {
  return {"pmaddwd", multiply, Tiles::kRows, Tiles::kColumns, /*right_is_signed=*/false};
}

}  // namespace tercet::neon::integer

#endif
