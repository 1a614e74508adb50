#include "onnx/operators/registry.hpp"

namespace tercet::onnx {

OperatorList integer_product_operators() { return {/*PENDING*/}; }

}  // namespace tercet::onnx
