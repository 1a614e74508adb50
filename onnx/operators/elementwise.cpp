#include <limits>

#include "core/element_op.hpp"
#include "onnx/operators/registry.hpp"
#include "onnx/tensor_proto.hpp"

namespace tercet::onnx {
namespace {

Lowering as_operator(const Operator& op) {
  return one_output([op](const Inputs& inputs) { return compute(op, inputs); });
}

// Min and Max take any number of inputs.
Lowering as_fold(const Operator& op) {
  return one_output([op](const Inputs& inputs) {
    Tensor result = inputs[0];
    for (std::size_t i = 1; i < inputs.size(); ++i) result = compute(op, {result, inputs[i]});
    return result;
  });
}

Lowering import_is_inf(NodeReader& node) {
  const bool negative = node.flag("detect_negative", true);
  const bool positive = node.flag("detect_positive", true);
  return one_output([=](const Inputs& inputs) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    const Tensor& x = inputs[0];
    if (negative && positive) return isinf(x);
    if (negative || positive) return equal(x, positive ? kInfinity : -kInfinity);
    return expand(Tensor::from({false}, {}), x.shape());
  });
}

// Both concern only the 8-bit floats.
void ignore_cast_modes(NodeReader& node) {
  node.ignore("saturate");
  node.ignore("round_mode");
}

Lowering import_cast(NodeReader& node) {
  ignore_cast_modes(node);
  const DataType to = data_type_from(required(node.integer("to"), "to"));
  return one_output([to](const Inputs& inputs) { return as_type(inputs[0], to); });
}

Lowering import_cast_like(NodeReader& node) {
  ignore_cast_modes(node);
  return one_output([](const Inputs& inputs) { return as_type(inputs[0], inputs[1].type()); });
}

OnnxOperator from_row(const ElementOpRow& row) {
  const Operator& op = row.descriptor;
  if (row.op == ElementOp::IsInf) return {row.onnx_name, 1, {1, 1}, import_is_inf};
  if (row.op == ElementOp::Minimum || row.op == ElementOp::Maximum) {
    return {row.onnx_name, 1, {1, InputCount::kAny}, [op](NodeReader&) { return as_fold(op); }};
  }
  return {
      row.onnx_name, 1, {row.arity(), row.arity()}, [op](NodeReader&) { return as_operator(op); }};
}

}  // namespace

OperatorList elementwise_operators() {
  OperatorList operators{
      {"Cast", 6, {1, 1}, import_cast},
      {"CastLike", 15, {2, 2}, import_cast_like},
      {"Where", 9, {3, 3}, [](NodeReader&) { return as_operator(Where{}); }},
  };
  for (const ElementOpRow& row : element_ops()) {
    if (!row.onnx_name.empty()) operators.push_back(from_row(row));
  }
  return operators;
}

}  // namespace tercet::onnx
