#include "onnx/operators/registry.hpp"

namespace tercet::onnx {

OperatorList ordering_operators() { return {/*PENDING*/}; }

}  // namespace tercet::onnx
