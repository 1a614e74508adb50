// The nodes that become several, around a loop or their own subgraphs. Each starts with `first`,
// the composite that its definition gives.
#include "composites/attention_variants.hpp"
#include "composites/registry.hpp"
#include "composites/sequences.hpp"
#include "onnx/graph/flattening.hpp"

namespace tercet::onnx {
namespace {

Composite part_of(const Composite& first, const Definition& definition) {
  return {first.name, &definition, first.attributes, first.opset};
}

const AttributeProto* subgraph_named(const NodeProto& node, std::string_view name,
                                     std::size_t outputs) {
  for (const AttributeProto& attribute : node.attributes) {
    if (attribute.name != name || !attribute.graph) continue;
    if (attribute.graph->outputs.size() != outputs)
      fail(ErrorCode::InvalidFile, "its {} has {} outputs; it must have {}", name,
           attribute.graph->outputs.size(), outputs);
    return &attribute;
  }
  return nullptr;
}

}  // namespace

std::vector<int> Flattener::add_part(Operation node, const Place& place, Composite part,
                                     std::vector<int> operands, std::vector<int> results) {
  node.kind = std::move(part);
  node.operands = std::move(operands);
  node.results = std::move(results);
  node.enclosing_loop = place.loop;
  return graph_.program.operations.emplace_back(std::move(node)).results;
}

void Flattener::add_sequence_map(const NodeProto& proto, const Operation& node,
                                 const Composite& first, const Place& place) {
  const AttributeProto* body = subgraph_named(proto, "body", node.results.size());
  if (body == nullptr) reject_missing_attribute("body");
  const auto add = [&](const Place& where, const Definition& definition,
                       std::vector<int> operands) {
    return add_part(node, where, part_of(first, definition), std::move(operands), new_values(1))[0];
  };
  Loop described{.trip_limit = add(place, *first.definition, node.operands),
                 .trip = graph_.add_value()};
  for (const int result : node.results)
    described.carried.push_back(
        {add(place, composites::untyped_sequence(), {}), kNoValue, kNoValue, result});
  add_repeated(std::move(described), node, place, [&](Loop& loop, const Place& inside) {
    std::vector<int> items = node.operands;
    for (int& item : items) item = add(inside, composites::mapped_item(), {item, loop.trip});
    const std::vector<int> results = add_subgraph(*body, node, items, place.branch, inside);
    for (std::size_t i = 0; i < results.size(); ++i)
      loop.carried[i].next = add(inside, composites::definition_of("SequenceInsert"),
                                 {loop.carried[i].current, results[i]});
  });
}

void Flattener::add_linear_attention(const Operation& node, const Composite& first,
                                     const Place& place) {
  const std::vector<int> started =
      add_part(node, place, first, node.operands, new_values(1 + composites::kTokenRows));
  Operation repeated = node;
  repeated.results = new_values(2);
  Loop described{
      .carried = {{started[0], kNoValue, kNoValue, repeated.results[0]}},
      .stacked = {
          {.whole = repeated.results[1], .row = kNoValue, .declared_row = {DataType::Float}}}};
  for (const int rows : std::span(started).subspan(1))
    described.scanned.push_back({rows, kNoValue});
  add_repeated(std::move(described), repeated, place, [&](Loop& loop, const Place& inside) {
    std::vector<int> operands = loop.parameters();
    operands.erase(operands.begin());
    const std::vector<int> results = add_part(
        node, inside, part_of(first, composites::linear_attention_step()), operands, new_values(2));
    loop.carried[0].next = results[0];
    loop.stacked[0].row = results[1];
  });
  std::vector<int> operands = repeated.results;
  operands.insert(operands.end(), node.operands.begin(), node.operands.end());
  add_part(node, place, part_of(first, composites::linear_attention_results()), operands,
           node.results);
}

void Flattener::add_flex_attention(const NodeProto& proto, const Operation& node,
                                   const Composite& first, const Place& place) {
  const auto modified = [&](std::string_view name, const std::vector<int>& values) {
    const AttributeProto* subgraph = subgraph_named(proto, name, 1);
    return subgraph == nullptr ? values
                               : add_subgraph(*subgraph, node, values, place.branch, place);
  };
  const std::vector<int> scores =
      modified("score_mod", add_part(node, place, first, node.operands, new_values(1)));
  const Composite softmax{
      first.name, &composites::definition_of("Softmax"), {}, composites::kNewestOpset};
  const std::vector<int> weights =
      modified("prob_mod", add_part(node, place, softmax, scores, new_values(1)));
  add_part(node, place, part_of(first, composites::flex_attention_result()),
           {weights[0], node.operands[2]}, node.results);
}

}  // namespace tercet::onnx
