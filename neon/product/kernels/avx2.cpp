// AVX2 with FMA and F16C, which every x86-64 processor must have.
#if defined(__x86_64__)

#include "neon/product/kernels/prelude.hpp"

HWY_PUSH_ATTRIBUTES("avx2,fma,f16c")
#include "neon/product/kernels/filter-inl.hpp"
#include "neon/product/kernels/quantized-inl.hpp"
#include "neon/product/kernels/winograd-inl.hpp"
#include "neon/product/kernels/x86-inl.hpp"

namespace tercet::neon::product {
namespace {

struct Avx2 {
  using Floats = float __attribute__((vector_size(32)));
  using Doubles = double __attribute__((vector_size(32)));
  using Words = std::uint32_t __attribute__((vector_size(32)));
  static constexpr int kPanelVectors = 2;
  static constexpr std::int64_t kBlockBytes = 16 << 10;

  static TERCET_INLINE Floats multiply_add(Floats sums, Floats a, Floats b) {
    return _mm256_fmadd_ps(a, b, sums);
  }
  static TERCET_INLINE Doubles multiply_add(Doubles sums, Doubles a, Doubles b) {
    return _mm256_fmadd_pd(a, b, sums);
  }
  static TERCET_INLINE Words multiply_pairs(Words a, Words b) {
    return Words(_mm256_madd_epi16(__m256i(a), __m256i(b)));
  }
  static TERCET_INLINE Floats load_float16(const std::byte* from) {
    return _mm256_cvtph_ps(load<__m128i>(from));
  }
  static TERCET_INLINE Words load_halfwords(const std::byte* from) {
    return Words(_mm256_cvtepu16_epi32(load<__m128i>(from)));
  }
  static TERCET_INLINE Floats to_floats(Words sums) { return _mm256_cvtepi32_ps(__m256i(sums)); }

  static TERCET_INLINE std::uint32_t largest_of(Words words) {
    __m128i most = _mm_max_epu32(_mm256_castsi256_si128(__m256i(words)),
                                 _mm256_extracti128_si256(__m256i(words), 1));
    most = _mm_max_epu32(most, _mm_shuffle_epi32(most, 0b01001110));
    return _mm_cvtsi128_si32(_mm_max_epu32(most, _mm_shuffle_epi32(most, 0b10110001)));
  }

  template <int kVectors>
  static TERCET_INLINE void store_low_bytes(const Words (&words)[kVectors], __m128i offset,
                                            std::byte* to) {
    // In each half of the register, the first vector's bytes make a word and the second's the next.
    constexpr std::int64_t kLowBytes = 0x0C080400;
    __m256i halves = _mm256_shuffle_epi8(__m256i(words[0]), _mm256_set1_epi32(kLowBytes));
    if constexpr (kVectors == 2) {
      halves = _mm256_blend_epi32(
          halves, _mm256_shuffle_epi8(__m256i(words[1]), _mm256_set1_epi32(kLowBytes)), 0b00100010);
    }
    const __m128i bytes = _mm_add_epi8(
        _mm_unpacklo_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1)),
        offset);
    std::memcpy(to, &bytes, std::size_t{8} * kVectors);
  }
};

struct Pmaddubsw {
  using Floats = X86Floats<Avx2>;
  using Words = Avx2::Words;
  using Integers = std::int32_t __attribute__((vector_size(32)));
  static constexpr int kStripRows = 4;
  static constexpr bool kTakesSignedBytes = true;

  static TERCET_INLINE Words high_halves(Words words) { return (words >> 4) & 0x0F0F0F0FU; }

  // Its sums of pairs saturate at 16 bits, so a code of 8 gives its sign to the other factor.
  template <int kBits>
  static TERCET_INLINE void add_dots(Integers (&sums)[2], const Words (&first)[2],
                                     const Words (&second)[2], const std::byte* bytes) {
    const __m256i early = _mm256_set1_epi32(load<std::int32_t>(bytes));
    const __m256i late = _mm256_set1_epi32(load<std::int32_t>(bytes + 4));
    TERCET_UNROLLED for (int i = 0; i < 2; ++i) {
      if constexpr (kBits == 4) {
        sums[i] += widened(_mm256_add_epi16(_mm256_maddubs_epi16(__m256i(first[i]), early),
                                            _mm256_maddubs_epi16(__m256i(second[i]), late)));
      } else {
        sums[i] += widened(signed_pairs(__m256i(first[i]), early)) +
                   widened(signed_pairs(__m256i(second[i]), late));
      }
      sums[i] = Floats::in_register(sums[i]);
    }
  }

 private:
  static TERCET_INLINE Integers widened(__m256i pairs) {
    return Integers(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
  }
  static TERCET_INLINE __m256i signed_pairs(__m256i codes, __m256i bytes) {
    return _mm256_maddubs_epi16(_mm256_abs_epi8(codes), _mm256_sign_epi8(bytes, codes));
  }
};

using enum DataType;
using Floats = X86Floats<Avx2>;
constexpr CpuFeature kNeeds = CpuFeature::Baseline;

constexpr std::array kProducts{
    product_kernel<Floats>("", kNeeds, Arithmetic::Float, {Float, Float, Float},
                           &kWinogradKernels<Floats>),
    product_kernel<X86Doubles<Avx2>>("", kNeeds, Arithmetic::Double, {Double, Double, Double}),
    product_kernel<Pmaddwd<Avx2>>("pmaddwd", kNeeds, Arithmetic::Bytes, {Int16, Int16, Int32}),
    words_kernel<32>(), long_words_kernel<32>()};

constexpr std::array kDepthwise{
    float_depthwise_kernel<Floats, Finishing::AllSteps>("", kNeeds, Arithmetic::Float, Float)};

constexpr std::array kQuantized = quantized_kernels<Pmaddubsw>("pmaddubsw", kNeeds);

}  // namespace

constinit const InstructionSet kAvx2{kProducts, kDepthwise, kQuantized};

}  // namespace tercet::neon::product
HWY_POP_ATTRIBUTES

#endif
