#include "onnx/graph/node_reading.hpp"

#include <algorithm>

#include "composites/registry.hpp"
#include "core/base/fail.hpp"

namespace tercet::onnx {
namespace {

decltype(Attribute::value) value_of(const AttributeProto& attribute, ModelFile& file) {
  switch (attribute.type) {
    using enum AttributeProto::Type;
    case Undefined: return Attribute::Zero();
    case Float: return attribute.real;
    case Int: return attribute.integer;
    case String: return std::string(attribute.text);
    case Tensor:
    case SparseTensor: return file.tensor(attribute.tensor, attribute.type == SparseTensor);
    case Floats: return attribute.reals;
    case Ints: return attribute.integers;
    case Strings: return std::vector<std::string>(attribute.texts.begin(), attribute.texts.end());
    default: return Attribute::Other();
  }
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

Attributes attributes_of(const NodeProto& node, ModelFile& file) {
  Attributes attributes;
  attributes.reserve(node.attributes.size());
  for (const AttributeProto& each : node.attributes)
    attributes.push_back({std::string(each.name), value_of(each, file)});
  return attributes;
}

void check_opset(std::int64_t opset) {
  if (opset == 0) fail(ErrorCode::InvalidFile, "the model imports no opset of the default domain");
  if (opset > composites::kNewestOpset) {
    fail(ErrorCode::Unsupported, "it is supported up to opset {}, but the model has opset {}",
         composites::kNewestOpset, opset);
  }
}

ReadNode read_node(const NodeProto& node, std::span<const int> results, std::int64_t opset,
                   ModelFile& file) {
  const Definition& definition = composites::definition_of(node.op_type, node.domain);
  check_opset(opset);
  if (opset < definition.since_opset) {
    fail(ErrorCode::Unsupported, "it is supported from opset {}, but the model has opset {}",
         definition.since_opset, opset);
  }
  expect_inputs(node, definition.inputs);

  Composite composite{std::string(definition.name), &definition, attributes_of(node, file), opset};
  AttributeReader reader(composite.attributes, opset, results);
  reader.ignore("consumed_inputs");  // A hint for memory reuse, before opset 6.
  DecompositionSteps steps = definition.steps(reader);
  reader.expect_all_read();
  return {std::move(composite), std::move(steps)};
}

}  // namespace tercet::onnx
