// Choosing between the CPU and the GPU for each task.
#pragma once

#include <optional>

#include "scheduler/fusion/schedule.hpp"
#include "scheduler/placement/costs.hpp"

namespace tercet {

struct Costs {
  DeviceCosts cpu;
  DeviceCosts gpu;
};

struct PlacementPolicy {
  std::optional<Costs> costs{};  ///< Without them, the GPU runs all that it can.
  Pins pins{};
  AvoidedKernels avoided{};
  /// The GPU then runs all that it can, whatever the costs, so that each result has one right
  /// value.
  bool is_verified = false;
};

/// Sets each task's side and reason. With costs, the choice has the least total time, transfers
/// included, for inputs and outputs on the host.
void place(Schedule& schedule, const PlacementPolicy& policy, const Backend& device);

}  // namespace tercet
