#include "onnx/operators/registry.hpp"

namespace tercet::onnx {

OperatorList quantization_operators() { return {/*PENDING*/}; }

}  // namespace tercet::onnx
