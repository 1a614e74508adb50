#include "onnx/operators/registry.hpp"

namespace tercet::onnx {

OperatorList indexing_operators() { return {/*PENDING*/}; }

}  // namespace tercet::onnx
