// AVX-512's vpdpbusd, which adds four products of an unsigned and a signed byte to each lane.
#if defined(__x86_64__) && !defined(HWY_COMPILE_ONLY_STATIC)

#include "neon/product/kernels/prelude.hpp"

HWY_PUSH_ATTRIBUTES("avx2,fma,avx512f,avx512vl,avx512dq,avx512bw,avx512vnni")
#include "neon/product/kernels/avx512-inl.hpp"
#include "neon/product/kernels/quantized-inl.hpp"

namespace tercet::neon::product {
namespace {

struct Vnni : X86Integers<Avx512> {
  using Element = std::int8_t;

  static TERCET_INLINE Vector multiply_add_in_order(Vector sums, Vector weights, Vector values) {
    return in_register(
        Vector(_mm512_dpbusd_epi32(__m512i(sums), __m512i(values), __m512i(weights))));
  }
};

struct QuantizedVnni {
  using Floats = X86Floats<Avx512>;
  using Words = Avx512::Words;
  using Integers = Avx512::Integers;
  static constexpr int kStripRows = 6;
  static constexpr bool kTakesSignedBytes = false;

  static TERCET_INLINE Words high_halves(Words words) { return (words >> 4) & 0x0F0F0F0FU; }

  // From the intrinsic, GCC 12 copies the sums from register to register.
  template <int kBits>
  static TERCET_INLINE void add_dots(Integers (&sums)[2], const Words (&first)[2],
                                     const Words (&second)[2], const std::byte* bytes) {
    TERCET_UNROLLED for (int half = 0; half < 2; ++half) {
      const Words four = Vnni::broadcast_unit(bytes + half * sizeof(std::uint32_t));
      TERCET_UNROLLED for (int i = 0; i < 2; ++i) asm volatile(
          "vpdpbusd %2, %1, %0" : "+v"(sums[i]) : "v"(half == 0 ? first[i] : second[i]), "v"(four));
    }
  }
};

using enum DataType;

constexpr std::array kProducts{
    product_kernel<Vnni>("vnni", CpuFeature::Avx512Vnni, Arithmetic::Bytes, {Uint8, Int8, Int32})};

constexpr std::array kQuantized = quantized_kernels<QuantizedVnni>("vnni", CpuFeature::Avx512Vnni);

}  // namespace

constinit const InstructionSet kAvx512Vnni{kProducts, {}, kQuantized};

}  // namespace tercet::neon::product
HWY_POP_ATTRIBUTES

#endif
