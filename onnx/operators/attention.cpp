#include "onnx/operators/registry.hpp"

namespace tercet::onnx {

OperatorList attention_operators() { return {/*PENDING*/}; }

}  // namespace tercet::onnx
