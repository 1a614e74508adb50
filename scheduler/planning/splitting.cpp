#include "scheduler/planning/splitting.hpp"

#include <algorithm>

namespace tercet {
namespace {

// The nodes among `candidates` that `outputs` need, as a graph. `needed` gets the values they read.
GraphHalves::Half half_for(const FoldedGraph& folded, const std::vector<int>& candidates,
                           const std::vector<int>& outputs, std::vector<bool>& needed) {
  const GraphState& whole = folded.graph;
  GraphHalves::Half half{{}, live_nodes(whole, candidates, outputs, needed)};
  GraphState& graph = half.graph;
  graph.inputs = whole.inputs;
  graph.input_values = whole.input_values;
  graph.output_values = outputs;
  graph.value_count = whole.value_count;
  graph.is_model = whole.is_model;
  std::copy_if(folded.constants.begin(), folded.constants.end(),
               std::back_inserter(graph.constants),
               [&](const auto& constant) { return needed[constant.first]; });
  for (const int node : half.origins) {
    graph.nodes.push_back(whole.nodes[node]);
    graph.nodes.back().name = whole.name_of(node);
  }
  return half;
}

}  // namespace

GraphHalves split_off(const FoldedGraph& folded, const std::set<int>& first) {
  const GraphState& whole = folded.graph;
  std::vector<int> others = folded.nodes;
  std::erase_if(others, [&](int node) { return first.contains(node); });
  std::vector<bool> needed;
  GraphHalves::Half tail = half_for(folded, others, whole.output_values, needed);
  tail.graph.outputs = whole.outputs;

  std::vector<ValueInfo> handed_over;
  std::vector<int> values;
  for (const int node : first) {
    for (const int value : whole.nodes[node].outputs) {
      if (value == kNoValue || !needed[value]) continue;
      tail.graph.inputs.push_back(
          handed_over.emplace_back(ValueInfo{"of node " + whole.name_of(node)}));
      tail.graph.input_values.push_back(values.emplace_back(value));
    }
  }
  GraphHalves::Half head = half_for(folded, folded.nodes, values, needed);
  head.graph.outputs = std::move(handed_over);
  return {std::move(head), std::move(tail)};
}

}  // namespace tercet
