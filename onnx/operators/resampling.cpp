#include "onnx/operators/registry.hpp"

namespace tercet::onnx {

OperatorList resampling_operators() { return {/*PENDING*/}; }

}  // namespace tercet::onnx
