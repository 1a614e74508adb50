#include "onnx/operators/registry.hpp"

namespace tercet::onnx {

OperatorList activation_operators() { return {/*PENDING*/}; }

}  // namespace tercet::onnx
