// What a matmul or convolution gives, before any fused store.
#pragma once

#include "core/kernels/primitive.hpp"

namespace tercet {

inline DataType product_type(const KernelSpec& spec) {
  const bool widens = std::holds_alternative<IntegerMatMulPrimitive>(spec.primitive) ||
                      std::holds_alternative<IntegerConvolutionPrimitive>(spec.primitive);
  return widens ? DataType::Int32 : spec.inputs[0].type;
}

}  // namespace tercet
