#include "api/backends.hpp"
#include "api/session_inputs.hpp"
#include "core/base/fail.hpp"
#include "core/ir/graph.hpp"
#include "core/tensor/container.hpp"
#include "core/tensor/handles.hpp"
#include "scheduler/compiling/findings.hpp"
#include "tercet/functions.hpp"

namespace tercet {

std::vector<NodeFinding> check(const Graph& graph, const Device& device) {
  return check(graph, device, {});
}

std::vector<NodeFinding> check(const Graph& graph, const Device& device,
                               const std::vector<KnownInput>& inputs) {
  const Graph fed = graph.with_weights_as_inputs(weights_among(inputs, graph));
  const GraphState& state = Internal::state(fed);
  if (state.boundary && !inputs.empty()) {
    fail(ErrorCode::Unsupported,
         "check: a graph with sparse, jagged or blocked tensors is checked on its examples alone");
  }
  std::vector<ValueInfo> known = state.inputs;
  std::vector<Tensor> values(known.size());
  std::vector<bool> is_given(known.size());
  for (const KnownInput& input : inputs) {
    const std::size_t position = position_of(input.name, fed);
    if (is_given[position]) reject("input {} is given twice", quote(input.name));
    is_given[position] = true;
    ValueInfo& declared = known[position];
    if (declared.type == DataType::Undefined)
      continue;  // Its finding says that Tercet lacks the type.
    if (is_container(input.values)) {
      values[position] = as_input(fed, declared, input.values);
      continue;
    }
    const bool has_values = input.values.defined();
    const TensorInfo given =
        has_values ? input.values.info() : TensorInfo{declared.type, input.shape};
    in_context([&] { return "input " + quote(input.name); }, [&] { check_info(given); });
    declared.shape = shape_as_input(fed, declared, given);
    if (has_values) values[position] = reshape(input.values, *declared.shape);
  }
  return survey(state, known, values, *Internal::backend(device), default_cpu());
}

}  // namespace tercet
