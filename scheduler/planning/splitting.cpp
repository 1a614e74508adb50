#include "scheduler/planning/splitting.hpp"

namespace tercet {

GraphHalves split_before(const FoldedGraph& folded, int node) {
  const GraphState& whole = folded.graph;
  const GraphState start{.inputs = whole.inputs,
                         .outputs = {},
                         .input_values = whole.input_values,
                         .output_values = {},
                         .constants = folded.constants,
                         .nodes = {},
                         .value_count = whole.value_count};
  GraphHalves halves{{start, {}}, {start, {}}};
  for (const int number : folded.nodes) {
    GraphHalves::Half& half = number < node ? halves.head : halves.tail;
    half.graph.nodes.push_back(whole.nodes[number]);
    half.graph.nodes.back().name = whole.name_of(number);
    half.origins.push_back(number);
  }

  GraphState& head = halves.head.graph;
  GraphState& tail = halves.tail.graph;
  tail.outputs = whole.outputs;
  tail.output_values = whole.output_values;
  std::vector<bool> is_read_later(whole.value_count);
  for (const int value : whole.output_values) is_read_later[value] = true;
  for (const Node& each : tail.nodes) {
    for (const int value : each.inputs) {
      if (value != kNoValue) is_read_later[value] = true;
    }
  }
  for (const Node& each : head.nodes) {
    for (const int value : each.outputs) {
      if (value == kNoValue || !is_read_later[value]) continue;
      head.outputs.push_back({"of node " + each.name});
      head.output_values.push_back(value);
      tail.inputs.push_back(head.outputs.back());
      tail.input_values.push_back(value);
    }
  }
  return halves;
}

}  // namespace tercet
