// Matrix products and convolution.
#include "onnx/operators/registry.hpp"
#include "onnx/operators/window.hpp"

namespace tercet::onnx {
namespace {

Lowering import_conv(NodeReader& node) {
  return one_output([window = read_convolution_window(node)](const Inputs& inputs) {
    return convolution(inputs[0], inputs[1], optional_input(inputs, 2),
                       window.settings_for(spatial_shape(inputs[0]), spatial_shape(inputs[1])));
  });
}

Lowering import_matmul(NodeReader& /*node*/) {
  return one_output([](const Inputs& inputs) { return matmul(inputs[0], inputs[1]); });
}

}  // namespace

OperatorList linear_operators() {
  return {
      {"MatMul", 1, {2, 2}, import_matmul},
      {"Conv", 1, {2, 3}, import_conv},
  };
}

}  // namespace tercet::onnx
