// AVX-512's floats.
#if defined(__x86_64__) && !defined(HWY_COMPILE_ONLY_STATIC)

#include "neon/product/kernels/prelude.hpp"

HWY_PUSH_ATTRIBUTES("avx2,fma,avx512f,avx512vl,avx512dq,avx512bw")
#include "neon/product/kernels/avx512-inl.hpp"
#include "neon/product/kernels/filter-inl.hpp"
#include "neon/product/kernels/winograd-inl.hpp"

namespace tercet::neon::product {
namespace {

using enum DataType;
using Floats = X86Floats<Avx512>;
constexpr CpuFeature kNeeds = CpuFeature::Avx512;

constexpr std::array kProducts{
    product_kernel<Floats>("", kNeeds, Arithmetic::Float, {Float, Float, Float},
                           &kWinogradKernels<Floats>),
    product_kernel<X86Doubles<Avx512>>("", kNeeds, Arithmetic::Double, {Double, Double, Double})};

constexpr std::array kDepthwise{
    float_depthwise_kernel<Floats, Finishing::AllSteps>("", kNeeds, Arithmetic::Float, Float)};

}  // namespace

constinit const InstructionSet kAvx512{kProducts, kDepthwise};

}  // namespace tercet::neon::product
HWY_POP_ATTRIBUTES

#endif
