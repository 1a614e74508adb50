// Finding the plan for a request: one that is kept, a new one of a compiled stage, or failing both
// a new compilation.
#pragma once

#include <mutex>
#include <vector>

#include "scheduler/compiling/compiler.hpp"
#include "scheduler/running/plan_cache.hpp"

namespace tercet {

/// For one graph on one device. Safe to use from several threads. Making a plan does not hold up
/// those whose plans are kept.
class Planner {
 public:
  /// `regions` must outlive the planner, and the planner its plans.
  Planner(const Regions& regions, RunSettings settings);

  /// For the stage that begins at `start`.
  PlanPtr plan_for(Position start, const RunValues& values);

  /// With them go the packed weights that no running request holds.
  void drop_plans();

  /// From now on, plans keep these nodes in float32. Returns those that were not kept so already.
  std::vector<int> keep_wide(const std::vector<int>& nodes);

  const RunSettings& settings() const { return settings_; }
  std::vector<NodeFinding> fallbacks() const { return compiler_.fallbacks(); }

 private:
  std::optional<ExtentValues> extents_for(const CompiledStage& compiled,
                                          const RunValues& values) const;
  PlanPtr plan_like(const Plan& earlier, Position start, const RunValues& values);
  PlanPtr compile_and_plan(Position start, const RunValues& values, int newest_tried);
  PlanPtr add_plan(Position start, const CompiledStagePtr& compiled, ExtentValues extents,
                   const RunValues& values, const Plan* earlier);

  const Regions& regions_;
  RunSettings settings_;

  std::mutex making_;  // Guards the next three.
  Compiler compiler_;
  DeviceWeights weights_;
  int first_valid_serial_ = 0;  // Earlier stages narrow what has since overflowed.
  PlanCache cache_;
};

}  // namespace tercet
