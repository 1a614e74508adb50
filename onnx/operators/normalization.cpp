#include "onnx/operators/registry.hpp"

namespace tercet::onnx {

OperatorList normalization_operators() { return {/*PENDING*/}; }

}  // namespace tercet::onnx
