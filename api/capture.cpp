#include <algorithm>

#include "api/layouts/boundary.hpp"
#include "core/base/fail.hpp"
#include "core/graph/graph.hpp"
#include "core/graph/tape.hpp"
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
    const auto resolved = static_cast<int>(axis < 0 ? axis + shape.size() : axis);
    const Layout layout = input.example.layout;
    if (layout != Layout::Strided && shape[resolved] != kRagged &&
        (resolved != 0 || layouts::is_sparse(layout)))
      reject("capture: input {} is {}, so axis {} cannot be dynamic", quote(name), layout, axis);
    shape[resolved] = kDynamic;
  }
  return {name, input.example.type, shape, input.example.layout};
}

Tensor refuse_to_read(std::span<const TapeEntry> /*entries*/, int /*entry*/) {
  reject("a tensor inside Graph::capture has no values to read");
}

Tensor snapshot(const Tensor& constant) {
  const bool is_on_cpu = constant.device().info().kind == DeviceKind::Cpu;
  return is_on_cpu ? copy(constant) : constant.to(Device());
}

// Each entry of the tape becomes the value with its number.
void add_entries(Tape& tape, GraphState& graph) {
  std::vector<TapeEntry> entries = tape.close();
  graph.value_count = static_cast<int>(entries.size());
  for (int value = 0; value < graph.value_count; ++value) {
    auto& source = entries[value].source;
    if (const auto* constant = std::get_if<Tensor>(&source)) {
      graph.constants.emplace_back(value, *constant);
    } else if (auto* call = std::get_if<TapeEntry::Call>(&source)) {
      Tape::Deferred step{std::string(name_of(call->op)),
                          [op = call->op](const auto& inputs) { return compute(op, inputs); }};
      if (tape.deferred().contains(value)) step = tape.deferred().at(value);
      const auto lower = [function = std::move(step.function)](const std::vector<Tensor>& inputs) {
        return std::vector{function(inputs)};
      };
      graph.nodes.push_back({"", std::move(step.name), std::move(call->operands), {value}, lower});
    } else {
      graph.input_values.push_back(value);
    }
  }
}

}  // namespace

Graph Graph::capture_list(const ListFunction& function, const std::vector<CaptureInput>& inputs) {
  const auto tape = std::make_shared<Tape>(refuse_to_read, snapshot);
  auto graph = std::make_shared<GraphState>();
  for (const CaptureInput& input : inputs) {
    const ValueInfo declared = declare(input, graph->inputs.size());
    if (std::any_of(graph->inputs.begin(), graph->inputs.end(),
                    [&](const ValueInfo& other) { return other.name == declared.name; })) {
      reject("capture: two inputs are named {}", quote(declared.name));
    }
    graph->inputs.push_back(declared);
  }
  const auto boundary = std::make_shared<layouts::BoundaryRecorder>(tape);
  const std::vector<Tensor> arguments = boundary->add_inputs(inputs);
  for (std::size_t i = 0; i < arguments.size(); ++i)
    graph->inputs[i].layout_options = arguments[i].info().layout_options;

  const bool is_dynamic = std::any_of(inputs.begin(), inputs.end(), [](const CaptureInput& input) {
    return !input.dynamic_axes.empty() || input.example.layout != Layout::Strided;
  });
  for (const Tensor& output : function(arguments)) {
    const std::string name = fmt::format("output_{}", graph->outputs.size());
    if (!output.defined()) reject("capture: {} is undefined", name);
    graph->output_values.push_back(tape->entry_of(boundary->add_output(output)));
    graph->outputs.push_back({name, output.type(),
                              is_dynamic ? Dims::filled(output.rank(), kDynamic) : output.shape(),
                              output.layout(), output.info().layout_options});
  }
  add_entries(*tape, *graph);
  boundary->finish(*graph);
  return Graph(std::move(graph));
}

}  // namespace tercet
