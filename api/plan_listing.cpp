#include "api/plan_listing.hpp"

#include "api/session_inputs.hpp"
#include "api/session_targets.hpp"
#include "core/ir/printer.hpp"
#include "core/tensor/handles.hpp"
#include "scheduler/running/runner.hpp"

namespace tercet {

void list_plans(const Graph& model, const SessionOptions& options,
                const std::vector<NamedTensor>& inputs,
                std::function<void(const std::string&)> print) {
  const Graph fed = model.with_weights_as_inputs(weights_among(inputs, model));
  RunSettings settings = settings_for(Internal::state(fed), nullptr, options);
  const GraphState& graph = Internal::state(fed);
  print("the graph:\n" + text_of(graph.program, graph, graph.input_values));
  settings.print_stage = std::move(print);
  const std::vector<Tensor> ordered = in_graph_order(inputs, fed);
  std::vector<Tensor> reshaped;
  Runner(Internal::state(fed), settings).run(checked_inputs(fed, ordered, reshaped));
}

}  // namespace tercet
