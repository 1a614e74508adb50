#include <algorithm>

#include "api/layouts/boundary.hpp"
#include "core/base/fail.hpp"
#include "core/ir/builder.hpp"
#include "core/ir/graph.hpp"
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

Tensor refuse_to_read(const Program& /*program*/, int /*value*/) {
  reject("a tensor inside Graph::capture has no values to read");
}

Tensor snapshot(const Tensor& constant) {
  const bool is_on_cpu = constant.device().info().kind == DeviceKind::Cpu;
  return is_on_cpu ? copy(constant) : constant.to(Device());
}

// The shapes that were recorded are only the example's.
void adopt(Program program, GraphState& graph) {
  graph.program = std::move(program);
  for (int value = 0; value < graph.value_count(); ++value) {
    graph.program.values[value].info = {};
    if (std::holds_alternative<Value::Input>(graph.program.values[value].source))
      graph.add_input(value);
  }
  graph.link_results();
}

}  // namespace

Graph Graph::capture_list(const ListFunction& function, const std::vector<CaptureInput>& inputs) {
  const auto builder = std::make_shared<Builder>(Builder::Host{refuse_to_read}, snapshot);
  auto graph = std::make_shared<GraphState>();
  for (const CaptureInput& input : inputs) {
    const ValueInfo declared = declare(input, graph->inputs.size());
    if (std::any_of(graph->inputs.begin(), graph->inputs.end(),
                    [&](const ValueInfo& other) { return other.name == declared.name; })) {
      reject("capture: two inputs are named {}", quote(declared.name));
    }
    graph->inputs.push_back(declared);
  }
  const auto boundary = std::make_shared<layouts::BoundaryRecorder>(builder);
  const std::vector<Tensor> arguments = boundary->add_inputs(inputs);
  for (std::size_t i = 0; i < arguments.size(); ++i)
    graph->inputs[i].layout_options = arguments[i].info().layout_options;

  const bool is_dynamic = std::any_of(inputs.begin(), inputs.end(), [](const CaptureInput& input) {
    return !input.dynamic_axes.empty() || input.example.layout != Layout::Strided;
  });
  std::vector<Tensor> results;
  for (const Tensor& output : function(arguments)) {
    const std::string name = fmt::format("output_{}", graph->outputs.size());
    if (!output.defined()) reject("capture: {} is undefined", name);
    results.push_back(boundary->add_output(output));
    graph->outputs.push_back({name, output.type(),
                              is_dynamic ? Dims::filled(output.rank(), kDynamic) : output.shape(),
                              output.layout(), output.info().layout_options});
  }
  adopt(builder->finish(results), *graph);
  boundary->finish(*graph);
  return Graph(std::move(graph));
}

}  // namespace tercet
