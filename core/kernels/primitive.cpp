#include "core/kernels/primitive.hpp"

namespace tercet {

bool is_matmul(const Primitive& primitive) {
  return std::holds_alternative<MatMulPrimitive>(primitive) ||
         std::holds_alternative<IntegerMatMulPrimitive>(primitive);
}

bool is_product(const Primitive& primitive) {
  return is_matmul(primitive) || std::holds_alternative<ConvolutionPrimitive>(primitive) ||
         std::holds_alternative<BlockedConvolutionPrimitive>(primitive) ||
         std::holds_alternative<IntegerConvolutionPrimitive>(primitive);
}

}  // namespace tercet
