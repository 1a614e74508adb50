#include "core/kernels/primitive.hpp"

namespace tercet {

std::string_view name_of(Reduction value) {
  switch (value) {
    case Reduction::Sum: return "sum";
    case Reduction::Mean: return "mean";
    case Reduction::Product: return "product";
    case Reduction::Min: return "min";
    case Reduction::Max: return "max";
    case Reduction::ArgMin: return "argmin";
    case Reduction::ArgMax: return "argmax";
  }
  return {};
}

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
