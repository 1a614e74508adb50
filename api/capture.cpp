#include <algorithm>

#include "core/fail.hpp"
#include "core/graph.hpp"
#include "core/tape.hpp"
#include "tercet/functions.hpp"

namespace tercet {
namespace {

ValueInfo declare(const CaptureInput& input, std::size_t number) {
  const std::string name = input.name.empty() ? fmt::format("input_{}", number) : input.name;
  Dims shape = input.example.shape;
  for (const std::int64_t axis : input.dynamic_axes) {
    if (axis < -shape.size() || axis >= shape.size()) {
      reject("capture: input {} has rank {}, so axis {} cannot be dynamic", quote(name),
             shape.size(), axis);
    }
    shape[static_cast<int>(axis < 0 ? axis + shape.size() : axis)] = kDynamic;
  }
  return {name, input.example.type, shape};
}

Tensor refuse_to_read(std::span<const TapeEntry> /*entries*/, int /*entry*/) {
  reject("a tensor inside Graph::capture has no values to read");
}

Tensor snapshot(const Tensor& constant) {
  const bool is_on_cpu = constant.device().info().kind == DeviceKind::Cpu;
  return is_on_cpu ? copy(constant) : constant.to(Device());
}

// Each entry of the tape becomes the value with its number.
void add_entries(std::vector<TapeEntry> entries, GraphState& graph) {
  graph.value_count = static_cast<int>(entries.size());
  for (int value = 0; value < graph.value_count; ++value) {
    auto& source = entries[value].source;
    if (const auto* constant = std::get_if<Tensor>(&source)) {
      graph.constants.emplace_back(value, *constant);
    } else if (auto* call = std::get_if<TapeEntry::Call>(&source)) {
      const auto lower = [op = call->op](const std::vector<Tensor>& inputs) {
        return std::vector{compute(op, inputs)};
      };
      graph.nodes.push_back(
          {"", std::string(name_of(call->op)), std::move(call->operands), {value}, lower});
    } else {
      graph.input_values.push_back(value);
    }
  }
}

}  // namespace

Graph Graph::capture_list(const ListFunction& function, const std::vector<CaptureInput>& inputs) {
  const auto tape = std::make_shared<Tape>(refuse_to_read, snapshot);
  auto graph = std::make_shared<GraphState>();
  std::vector<Tensor> arguments;
  for (const CaptureInput& input : inputs) {
    const ValueInfo declared = declare(input, arguments.size());
    if (std::any_of(graph->inputs.begin(), graph->inputs.end(),
                    [&](const ValueInfo& other) { return other.name == declared.name; })) {
      reject("capture: two inputs are named {}", quote(declared.name));
    }
    graph->inputs.push_back(declared);
    arguments.push_back(tape->add_input(static_cast<int>(arguments.size()), input.example));
  }

  const bool is_dynamic = std::any_of(inputs.begin(), inputs.end(), [](const CaptureInput& input) {
    return !input.dynamic_axes.empty();
  });
  for (const Tensor& output : function(arguments)) {
    const std::string name = fmt::format("output_{}", graph->outputs.size());
    if (!output.defined()) reject("capture: {} is undefined", name);
    graph->output_values.push_back(tape->entry_of(output));
    graph->outputs.push_back(
        {name, output.type(), is_dynamic ? Dims::filled(output.rank(), kDynamic) : output.shape()});
  }
  add_entries(tape->close(), *graph);
  return Graph(std::move(graph));
}

}  // namespace tercet
