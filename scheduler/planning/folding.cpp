#include "scheduler/planning/folding.hpp"

#include <algorithm>
#include <numeric>

#include "core/fail.hpp"
#include "scheduler/direct.hpp"

namespace tercet {

std::vector<int> live_nodes(const GraphState& graph, const std::vector<int>& nodes,
                            const std::vector<int>& outputs, std::vector<bool>& needed) {
  needed.assign(graph.value_count, false);
  for (const int value : outputs) needed[value] = true;
  const auto is_needed = [&](int value) { return value != kNoValue && needed[value]; };
  std::vector<int> live;
  for (std::size_t i = nodes.size(); i-- > 0;) {
    const Node& each = graph.nodes[nodes[i]];
    if (std::none_of(each.outputs.begin(), each.outputs.end(), is_needed)) continue;
    live.push_back(nodes[i]);
    for (const int value : each.inputs) {
      if (value != kNoValue) needed[value] = true;
    }
  }
  return {live.rbegin(), live.rend()};
}

FoldedGraph whole_graph(const GraphState& graph, const BackendPtr& cpu) {
  FoldedGraph whole{graph, std::vector<int>(graph.nodes.size()), graph.constants};
  std::iota(whole.nodes.begin(), whole.nodes.end(), 0);
  for (auto& [value, constant] : whole.constants) constant = transfer(constant, cpu);
  return whole;
}

FoldedGraph fold_constants(const GraphState& graph, const BackendPtr& cpu) {
  for (int node = 0; node < std::ssize(graph.nodes); ++node) {
    if (graph.nodes[node].lower) continue;
    fail(ErrorCode::Unsupported, "{}: {}", graph.describe(node), graph.nodes[node].unsupported);
  }
  FoldedGraph live = whole_graph(graph, cpu);
  std::vector<bool> needed;
  live.nodes = live_nodes(graph, live.nodes, graph.output_values, needed);

  NodeValues values(live);
  FoldedGraph folded{graph, {}, {}};
  for (const int node : live.nodes) {
    if (values.has_inputs_of(node) && !graph.nodes[node].is_never_folded) {
      in_context([&] { return graph.describe(node); }, [&] { values.lower(node); });
    } else {
      folded.nodes.push_back(node);
    }
  }
  for (int value = 0; value < graph.value_count; ++value) {
    if (values[value].defined()) folded.constants.emplace_back(value, transfer(values[value], cpu));
  }
  return folded;
}

NodeValues::NodeValues(const FoldedGraph& folded)
    : graph_(folded.graph), values_(graph_.value_count), readers_left_(graph_.value_count) {
  for (const int value : graph_.output_values) ++readers_left_[value];
  for (const int node : folded.nodes) {
    for (const int value : graph_.nodes[node].inputs) {
      if (value != kNoValue) ++readers_left_[value];
    }
  }
  for (const auto& [value, constant] : folded.constants) {
    if (readers_left_[value] > 0) values_[value] = constant;
  }
}

bool NodeValues::has_inputs_of(int node) const {
  const std::vector<int>& inputs = graph_.nodes[node].inputs;
  return std::all_of(inputs.begin(), inputs.end(),
                     [&](int value) { return value == kNoValue || values_[value].defined(); });
}

void NodeValues::lower(int node) {
  const Node& definition = graph_.nodes[node];
  std::vector<Tensor> inputs;
  inputs.reserve(definition.inputs.size());
  for (const int value : definition.inputs) {
    inputs.push_back(value == kNoValue ? Tensor() : values_[value]);
    if (value != kNoValue && --readers_left_[value] == 0) values_[value] = {};
  }
  const std::vector<Tensor> outputs = definition.lower(inputs);
  for (std::size_t i = 0; i < definition.outputs.size(); ++i) {
    const int value = definition.outputs[i];
    if (value == kNoValue) continue;
    if (i >= outputs.size()) reject("it names output {}, but has only {}", i, outputs.size());
    if (readers_left_[value] > 0) values_[value] = outputs[i];
  }
}

}  // namespace tercet
