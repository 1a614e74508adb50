// AVX-512's vpdpbusd, which adds four products of an unsigned and a signed byte to each lane.
#if defined(__x86_64__) && !defined(HWY_COMPILE_ONLY_STATIC)

#include "neon/product/kernels/prelude.hpp"

HWY_PUSH_ATTRIBUTES("avx2,fma,avx512f,avx512vl,avx512dq,avx512bw,avx512vnni")
#include "neon/product/kernels/avx512-inl.hpp"

namespace tercet::neon::product {
namespace {

struct Vnni : X86Integers<Avx512> {
  using Element = std::int8_t;

  static TERCET_INLINE Vector multiply_add_in_order(Vector sums, Vector weights, Vector values) {
    return in_register(
        Vector(_mm512_dpbusd_epi32(__m512i(sums), __m512i(values), __m512i(weights))));
  }
};

using enum DataType;

constexpr std::array kProducts{
    product_kernel<Vnni>("vnni", CpuFeature::Avx512Vnni, Arithmetic::Bytes, {Uint8, Int8, Int32})};

}  // namespace

constinit const InstructionSet kAvx512Vnni{kProducts, {}};

}  // namespace tercet::neon::product
HWY_POP_ATTRIBUTES

#endif
