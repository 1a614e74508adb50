// Making and caching the plans of one graph on one device.
#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <unordered_set>
#include <vector>

#include "scheduler/placement/placement.hpp"
#include "scheduler/rewriting/derived_weights.hpp"
#include "scheduler/running/plan_cache.hpp"
#include "tercet/session.hpp"

namespace tercet {

struct RunSettings {
  Targets targets;
  PlacementPolicy placement{};
  bool strict = false;
  bool zero_copy = false;
  Precision precision = Precision::AsWritten;
  bool winograd = true;
  std::vector<std::string> warnings{};  ///< From choosing the device.
  /// If set, it is given each stage that is planned, as text.
  std::function<void(const std::string&)> print_plan{};

  bool verifies() const { return placement.is_verified && !targets.device->is_host(); }
};

/// Safe to use from several threads. Making a plan does not hold up those whose plans are cached.
class Planner {
 public:
  /// `regions` must outlive the planner.
  Planner(const Regions& regions, RunSettings settings);

  /// For the stage that begins at `start`.
  PlannedStagePtr plan_for(Position start, const RunValues& values);

  /// With them go the packed weights that no running request holds.
  void drop_plans();

  /// From now on, plans keep these nodes in float32. Returns those that were not kept so already.
  std::vector<int> keep_wide(const std::vector<int>& nodes);

  const RunSettings& settings() const { return settings_; }
  std::vector<NodeFinding> fallbacks() const;

 private:
  void rewrite(Program& program, const Backend& device);
  Schedule schedule_on(const Backend& device, Program& program, std::span<const View> inputs);
  void watch_for_overflow(Schedule& schedule) const;
  Schedule best_schedule(Program& program, std::span<const View> inputs);
  std::vector<BufferPtr> derived_constants(const Stage& stage, const Schedule& schedule) const;
  PlannedStage make_plan(Position start, const RunValues& values);
  void note_fallbacks(std::vector<NodeFinding> findings);

  const Regions& regions_;
  const GraphState& graph_;
  RunSettings settings_;
  std::unordered_set<const Buffer*> graphs_constants_;

  std::mutex making_;
  std::set<int> wide_nodes_;
  DerivedWeights derived_;
  DeviceWeights weights_;
  PlanCache cache_;

  mutable std::mutex fallbacks_mutex_;
  std::vector<NodeFinding> fallbacks_;
};

}  // namespace tercet
