// Running the planning passes by themselves.
#pragma once

#include <vector>

#include "scheduler/planning/repeats.hpp"
#include "scheduler/planning/store_fusion.hpp"
#include "tercet/tercet.hpp"

namespace tercet::testing {

inline BackendPtr cpu_backend() { return Internal::backend(Device()); }

inline Schedule schedule_of(const Graph::ListFunction& function, const std::vector<Tensor>& inputs,
                            const Device& device = {}) {
  const std::vector<TensorInfo> infos = infos_of(inputs);
  const Graph graph = Graph::capture_list(function, {infos.begin(), infos.end()});
  Program program =
      unfold_graph(fold_constants(Internal::state(graph), cpu_backend()), inputs, cpu_backend());
  merge_repeats(program, {});
  const FusionRules rules{*Internal::backend(device), *cpu_backend()};
  Schedule schedule = make_schedule(program, rules);
  fuse_stores(schedule, rules);
  return schedule;
}

}  // namespace tercet::testing
