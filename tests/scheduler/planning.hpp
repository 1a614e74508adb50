// Running the planning passes by themselves.
#pragma once

#include <algorithm>
#include <vector>

#include "scheduler/planning/repeats.hpp"
#include "scheduler/planning/store_fusion.hpp"
#include "scheduler/running/planner.hpp"
#include "tercet/tercet.hpp"

namespace tercet::testing {

inline BackendPtr cpu_backend() { return Internal::backend(Device()); }

inline RunValues values_from(const GraphState& graph, const std::vector<Tensor>& inputs) {
  RunValues values;
  values.start(graph, inputs);
  return values;
}

/// Of a graph that is one stage. Its inputs have the graph's numbers.
inline Program program_of(const Graph& graph, const std::vector<Tensor>& inputs) {
  const GraphState& state = Internal::state(graph);
  auto [stage, program] = unfold_stage(Regions(fold_constants(state, cpu_backend())), {},
                                       values_from(state, inputs), cpu_backend());
  for (TapeEntry& entry : program.entries) {
    auto* input = std::get_if<TapeEntry::Input>(&entry.source);
    if (input == nullptr) continue;
    const auto found = std::ranges::find(state.input_values, stage.inputs[input->number]);
    input->number = static_cast<int>(found - state.input_values.begin());
  }
  return std::move(program);
}

/// Makes and keeps the plans of a graph's first stage.
class FirstStagePlanner {
 public:
  explicit FirstStagePlanner(const Graph& graph, const BackendPtr& cpu = cpu_backend())
      : regions_(fold_constants(Internal::state(graph), cpu)), planner_(regions_, {{cpu, cpu}}) {}

  PlannedStagePtr plan_for(const std::vector<Tensor>& inputs) {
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
