// The operators that depend on the order along an axis.
#include "core/base/fail.hpp"
#include "onnx/operators/registry.hpp"

namespace tercet::onnx {
namespace {

Lowering import_cumsum(NodeReader& node) {
  const bool exclusive = node.flag("exclusive", false);
  const bool reverse = node.flag("reverse", false);
  return one_output([=](const Inputs& inputs) {
    return cumsum(inputs[0], {as_axis(read_integer(inputs[1], "axis")), exclusive, reverse});
  });
}

Lowering import_top_k(NodeReader& node) {
  const int axis = as_axis(node.integer("axis").value_or(-1));
  const bool largest = node.opset() < 11 || node.flag("largest", true);
  if (node.opset() >= 11) node.ignore("sorted");  // Sorted is one of the orders allowed.
  const bool k_is_input = node.opset() >= 10;
  const std::int64_t fixed_k = k_is_input ? 0 : required(node.integer("k"), "k");
  return [=](const Inputs& inputs) {
    const Tensor k = optional_input(inputs, 1);
    if (k.defined() != k_is_input) reject("K must be an input from opset 10, and not before");
    const TopKResult result =
        top_k(inputs[0], {k_is_input ? read_integer(k, "K") : fixed_k, axis, largest});
    return Inputs{result.values, result.indices};
  };
}

}  // namespace

OperatorList ordering_operators() {
  return {
      {"CumSum", 11, {2, 2}, import_cumsum},
      {"TopK", 1, {1, 2}, import_top_k},
  };
}

}  // namespace tercet::onnx
