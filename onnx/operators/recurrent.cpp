#include "onnx/operators/registry.hpp"

namespace tercet::onnx {

OperatorList recurrent_operators() { return {/*PENDING*/}; }

}  // namespace tercet::onnx
