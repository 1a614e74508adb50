#include "neon/product/kernels/table.hpp"

namespace tercet::neon::product {
namespace {

// The best come first.
#if defined(__aarch64__)
constexpr std::array kInstructionSets{&kNeonI8mm, &kNeonDotProduct, &kNeonFloat16, &kNeon};
#elif defined(HWY_COMPILE_ONLY_STATIC)  // A sanitizer's build has one vector target.
constexpr std::array kInstructionSets{&kAvx2};
#else
constexpr std::array kInstructionSets{&kAvx512Vnni, &kAvx512, &kAvx2};
#endif

template <class Kernel, class Key>
const Kernel* find_among(std::span<const Kernel> InstructionSet::*kernels, Key Kernel::*key,
                         Key wanted) {
  for (const InstructionSet* set : kInstructionSets) {
    for (const Kernel& kernel : set->*kernels) {
      if (kernel.*key == wanted && cpu_has(kernel.needs)) return &kernel;
    }
  }
  return nullptr;
}

}  // namespace

const ProductKernel* find_product_kernel(Arithmetic arithmetic) {
  return find_among(&InstructionSet::products, &ProductKernel::arithmetic, arithmetic);
}

const DepthwiseKernel* find_depthwise_kernel(Arithmetic arithmetic) {
  return find_among(&InstructionSet::depthwise, &DepthwiseKernel::arithmetic, arithmetic);
}

const QuantizedKernel& find_quantized_kernel(int bits) {
  return *find_among(&InstructionSet::quantized, &QuantizedKernel::bits, bits);
}

}  // namespace tercet::neon::product
