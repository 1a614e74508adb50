// The intrinsics of AVX-512, for x86-inl.hpp.
#pragma once

#include "neon/product/kernels/x86-inl.hpp"

namespace tercet::neon::product {
namespace {  // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

struct Avx512 {
  using Floats = float __attribute__((vector_size(64)));
  using Doubles = double __attribute__((vector_size(64)));
  using Words = std::uint32_t __attribute__((vector_size(64)));
  using Integers = std::int32_t __attribute__((vector_size(64)));
  static constexpr int kPanelVectors = 4;
  /// The second-level cache keeps up with this tile, and deep blocks read weights in long runs.
  static constexpr std::int64_t kBlockBytes = 96 << 10;

  static TERCET_INLINE Floats multiply_add(Floats sums, Floats a, Floats b) {
    return _mm512_fmadd_ps(a, b, sums);
  }
  static TERCET_INLINE Doubles multiply_add(Doubles sums, Doubles a, Doubles b) {
    return _mm512_fmadd_pd(a, b, sums);
  }
  static TERCET_INLINE Floats load_float16(const std::byte* from) {
    return _mm512_maskz_cvtph_ps(0xFFFF, load<__m256i>(from));
  }
  static TERCET_INLINE Words load_halfwords(const std::byte* from) {
    return Words(_mm512_maskz_cvtepu16_epi32(0xFFFF, load<__m256i>(from)));
  }
  static TERCET_INLINE Floats to_floats(Words sums) {
    return __builtin_convertvector(Integers(sums), Floats);
  }

  static TERCET_INLINE std::uint32_t largest_of(Words words) {
    words = folded<8>(words);
    return folded<1>(folded<2>(folded<4>(words)))[0];
  }

  template <int kVectors>
  static TERCET_INLINE void store_low_bytes(const Words (&words)[kVectors], __m128i offset,
                                            std::byte* to) {
    TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
      const __m128i bytes = _mm512_maskz_cvtepi32_epi8(0xFFFF, __m512i(words[i]));
      store(_mm_add_epi8(bytes, offset), to + i * sizeof(bytes));
    }
  }

 private:
  template <int kDistance>
  static TERCET_INLINE Words folded(Words words) {
    const auto others =
        Words(_mm512_maskz_alignr_epi32(0xFFFF, __m512i(words), __m512i(words), kDistance));
    return words > others ? words : others;
  }
};

}  // namespace
}  // namespace tercet::neon::product
