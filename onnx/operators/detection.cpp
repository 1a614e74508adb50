#include "onnx/operators/registry.hpp"

namespace tercet::onnx {

OperatorList detection_operators() { return {/*PENDING*/}; }

}  // namespace tercet::onnx
