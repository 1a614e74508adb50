#include "core/ir/graph.hpp"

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

int GraphState::add_value() {
  program.values.emplace_back();
  return value_count() - 1;
}

void GraphState::add_input(int value) {
  program.values[value].source = Value::Input{static_cast<int>(input_values.size())};
  input_values.push_back(value);
}

void GraphState::link_results() {
  for (int number = 0; number < node_count(); ++number) {
    program.operations[number].node = number;
    for (const int value : node(number).results) {
      if (value != kNoValue) program.values[value].source = Value::Result{number};
    }
  }
}

std::string GraphState::name_of(int number) const {
  return node(number).name.empty() ? fmt::format("#{}", number) : node(number).name;
}

std::string GraphState::describe(int number) const {
  return fmt::format("node {} ({})", quote(name_of(number)), node(number).kind_name());
}

std::string GraphState::describe_value(int value) const {
  const auto output = std::ranges::find(program.outputs, value);
  if (output != program.outputs.end())
    return "output " + quote(outputs[output - program.outputs.begin()].name);
  if (value >= value_count()) return "an item of a sequence";
  if (value == random_state) return "the random state";
  const Operation* writer = program.writer_of(value);
  return writer != nullptr ? "the result of " + describe(writer->node) : "a constant";
}

std::string to_string(const ValueInfo& info) {
  if (info.is_optional || info.is_sequence) {
    return fmt::format("{}{}{}", info.is_optional ? "optional " : "",
                       info.is_sequence ? "sequence of " : "",
                       to_string(ValueInfo{"", info.type, info.shape}));
  }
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

const ModelMetadata& Graph::metadata() const { return state_->metadata; }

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
    graph->add_input(*value);
    weights.erase(weight);
    graph->overridable_values.erase(value);
  }
  return Graph(std::move(graph));
}

std::size_t Graph::node_count() const {
  return std::ranges::count_if(state_->program.operations, &Operation::is_last_of_its_node);
}

}  // namespace tercet
