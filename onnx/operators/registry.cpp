#include "onnx/operators/registry.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/base/fail.hpp"

namespace tercet::onnx {
namespace {

using Registry = std::unordered_map<std::string_view, OnnxOperator>;

Registry build_registry() {
  Registry registry;
  for (const auto family :
       {elementwise_operators, reduction_operators, shape_operators, linear_operators,
        activation_operators, quantization_operators, normalization_operators, ordering_operators,
        indexing_operators, layout_operators, pooling_operators, resampling_operators,
        detection_operators, integer_product_operators, recurrent_operators, attention_operators,
        algebra_operators}) {
    for (OnnxOperator& op : family()) registry.emplace(op.name, std::move(op));
  }
  return registry;
}

const OnnxOperator& operator_of(const NodeProto& node) {
  if (node.domain.empty()) return standard_operator(node.op_type);
  if (node.domain != "com.microsoft") {
    fail(ErrorCode::Unsupported, "operators of domain {} are not supported", quote(node.domain));
  }
  static const OperatorList operators = microsoft_operators();
  const auto found = std::ranges::find(operators, node.op_type, &OnnxOperator::name);
  if (found != operators.end()) return *found;
  fail(ErrorCode::Unsupported, "this operator of domain {} is not supported", quote(node.domain));
}

void expect_inputs(const NodeProto& node, InputCount count) {
  const auto given = std::ssize(node.inputs);
  if (given > count.most) {
    fail(ErrorCode::InvalidFile, "it has {} inputs, but takes at most {}", given, count.most);
  }
  const auto needed = count.most == InputCount::kAny
                          ? std::max<std::ptrdiff_t>(given, count.required)
                          : count.required;
  for (int i = 0; i < needed; ++i) {
    if (i >= given || node.inputs[i].empty())
      fail(ErrorCode::InvalidFile, "input {} is missing", i);
  }
}

}  // namespace

const OnnxOperator& standard_operator(std::string_view name) {
  static const Registry registry = build_registry();
  const auto found = registry.find(name);
  if (found == registry.end()) fail(ErrorCode::Unsupported, "this operator is not supported");
  return found->second;
}

void check_opset(std::int64_t opset) {
  if (opset == 0) fail(ErrorCode::InvalidFile, "the model imports no opset of the default domain");
  if (opset > kNewestOpset) {
    fail(ErrorCode::Unsupported, "it is supported up to opset {}, but the model has opset {}",
         kNewestOpset, opset);
  }
}

ImportedNode import_node(const NodeProto& node, std::int64_t opset, ModelFile& file) {
  const OnnxOperator& op = operator_of(node);
  check_opset(opset);
  if (opset < op.since_opset) {
    fail(ErrorCode::Unsupported, "it is supported from opset {}, but the model has opset {}",
         op.since_opset, opset);
  }
  expect_inputs(node, op.inputs);

  NodeReader reader(node, opset, file);
  reader.ignore("consumed_inputs");  // A hint for memory reuse, before opset 6.
  ImportedNode imported = op.import(reader);
  reader.expect_all_read();
  return imported;
}

}  // namespace tercet::onnx
