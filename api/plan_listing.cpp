#include "api/plan_listing.hpp"

#include "api/session_inputs.hpp"
#include "api/session_targets.hpp"
#include "scheduler/running/runner.hpp"

namespace tercet {

void list_plans(const Graph& model, const SessionOptions& options,
                const std::vector<NamedTensor>& inputs,
                std::function<void(const std::string&)> print) {
  const Graph fed = model.with_weights_as_inputs(weights_among(inputs, model));
  RunSettings settings = settings_for(Internal::state(fed), nullptr, options);
  settings.print_plan = std::move(print);
  const std::vector<Tensor> ordered = in_graph_order(inputs, fed);
  std::vector<Tensor> reshaped;
  Runner(Internal::state(fed), settings).run(checked_inputs(fed, ordered, reshaped));
}

}  // namespace tercet
