#include "core/graph/graph.hpp"

#include <algorithm>

#include "core/base/fail.hpp"

namespace tercet {

std::vector<int> Loop::operands() const {
  std::vector<int> values{trip_limit, first_condition};
  for (const Carried& each : carried) values.push_back(each.first);
  for (const Rows& each : scanned) values.push_back(each.whole);
  return values;
}

std::vector<int> Loop::parameters() const {
  std::vector<int> values{trip};
  for (const Carried& each : carried) values.push_back(each.current);
  for (const Rows& each : scanned) values.push_back(each.row);
  return values;
}

std::vector<int> Loop::results() const {
  std::vector<int> values{next_condition};
  for (const Carried& each : carried) values.push_back(each.next);
  for (const Rows& each : stacked) values.push_back(each.row);
  return values;
}

std::string GraphState::name_of(int node) const {
  return nodes[node].name.empty() ? fmt::format("#{}", node) : nodes[node].name;
}

std::string GraphState::describe(int node) const {
  return fmt::format("node {} ({})", quote(name_of(node)), nodes[node].op);
}

std::string GraphState::describe_value(int value) const {
  const auto output = std::ranges::find(output_values, value);
  if (output != output_values.end())
    return "output " + quote(outputs[output - output_values.begin()].name);
  const auto writer = std::ranges::find_if(
      nodes, [&](const Node& node) { return std::ranges::count(node.outputs, value) > 0; });
  if (writer == nodes.end()) return "a constant";
  return "the result of " + describe(static_cast<int>(writer - nodes.begin()));
}

std::string to_string(const ValueInfo& info) {
  if (!info.shape) return fmt::format("{} of any shape", info.type);
  std::string extents;
  for (const std::int64_t extent : *info.shape) {
    if (!extents.empty()) extents += ", ";
    extents += extent == kDynamic ? "?" : std::to_string(extent);
  }
  std::string text = fmt::format("{}[{}]", info.type, extents);
  if (info.layout != Layout::Strided) text += fmt::format(" {}", info.layout);
  const Dims& block = info.layout_options.block;
  return block.empty() ? text : fmt::format("{} in blocks of {}", text, block);
}

const std::vector<ValueInfo>& Graph::inputs() const {
  return state_->boundary ? state_->boundary->inputs : state_->inputs;
}
const std::vector<ValueInfo>& Graph::outputs() const {
  return state_->boundary ? state_->boundary->outputs : state_->outputs;
}

const std::vector<ValueInfo>& Graph::overridable_weights() const {
  return state_->overridable_weights;
}

Graph Graph::with_weights_as_inputs(const std::vector<std::string>& names) const {
  if (names.empty()) return *this;
  auto graph = std::make_shared<GraphState>(*state_);
  std::vector<ValueInfo>& weights = graph->overridable_weights;
  for (const std::string& name : names) {
    const auto weight = std::ranges::find(weights, name, &ValueInfo::name);
    if (weight == weights.end()) reject("the graph has no overridable weight {}", quote(name));
    const auto value = graph->overridable_values.begin() + (weight - weights.begin());
    graph->inputs.push_back(*weight);
    graph->input_values.push_back(*value);
    std::erase_if(graph->constants, [&](const auto& constant) { return constant.first == *value; });
    weights.erase(weight);
    graph->overridable_values.erase(value);
  }
  return Graph(std::move(graph));
}

std::size_t Graph::node_count() const {
  return std::count_if(state_->nodes.begin(), state_->nodes.end(),
                       [](const Node& node) { return !node.is_first_of_two(); });
}

}  // namespace tercet
