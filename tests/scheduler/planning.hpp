// Running the planning passes by themselves.
#pragma once

#include <algorithm>
#include <vector>

#include "core/ir/builder.hpp"
#include "scheduler/compiling/decomposition.hpp"
#include "scheduler/fusion/store_fusion.hpp"
#include "scheduler/passes/repeats.hpp"
#include "scheduler/running/planner.hpp"
#include "tercet/tercet.hpp"

namespace tercet::testing {

inline BackendPtr cpu_backend() { return Internal::backend(Device()); }

inline RunValues values_from(const GraphState& graph, const std::vector<Tensor>& inputs) {
  RunValues values;
  values.start(graph, inputs);
  return values;
}

/// Of a graph that is one stage, whose symbols go to `symbols`. Its inputs have the graph's
/// numbers.
inline Program program_of(const Graph& graph, const std::vector<Tensor>& inputs,
                          SymbolTable& symbols) {
  const GraphState& state = Internal::state(graph);
  InputHistory history;
  auto [stage, program] =
      decompose_stage(Regions(fold_constants(state, cpu_backend())), {}, values_from(state, inputs),
                      history, symbols, {cpu_backend(), cpu_backend()});
  for (Value& value : program.values) {
    if (auto* input = std::get_if<Value::Input>(&value.source))
      *input = std::get<Value::Input>(
          state.program.values[stage.signature.inputs[input->number].value].source);
  }
  return std::move(program);
}

/// For a graph of fixed shapes.
inline Program program_of(const Graph& graph, const std::vector<Tensor>& inputs) {
  SymbolTable none;
  return program_of(graph, inputs, none);
}

/// Makes and keeps the plans of a graph's first stage.
class FirstStagePlanner {
 public:
  explicit FirstStagePlanner(const Graph& graph, const BackendPtr& cpu = cpu_backend())
      : regions_(fold_constants(Internal::state(graph), cpu)), planner_(regions_, {{cpu, cpu}}) {}

  PlanPtr plan_for(const std::vector<Tensor>& inputs) {
    return planner_.plan_for({}, values_from(regions_.graph(), inputs));
  }

 private:
  Regions regions_;
  Planner planner_;
};

inline Schedule schedule_of(const Graph::ListFunction& function, const std::vector<Tensor>& inputs,
                            const Device& device = {}) {
  const std::vector<TensorInfo> infos = infos_of(inputs);
  const Graph graph = Graph::capture_list(function, {infos.begin(), infos.end()});
  Program program = program_of(graph, inputs);
  merge_repeats(program, {});
  const FusionRules rules{*Internal::backend(device), *cpu_backend()};
  Schedule schedule = make_schedule(program, rules);
  fuse_stores(schedule, rules);
  return schedule;
}

}  // namespace tercet::testing
