#include "onnx/operators/registry.hpp"

namespace tercet::onnx {

OperatorList pooling_operators() { return {/*PENDING*/}; }

}  // namespace tercet::onnx
