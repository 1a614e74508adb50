#include "onnx/operators/registry.hpp"

namespace tercet::onnx {

OperatorList layout_operators() { return {/*PENDING*/}; }

}  // namespace tercet::onnx
