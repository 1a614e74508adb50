// Making and caching the plans of one graph on one device.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <vector>

#include "scheduler/placement/placement.hpp"
#include "scheduler/rewriting/derived_weights.hpp"
#include "scheduler/running/plan.hpp"
#include "tercet/session.hpp"

namespace tercet {

struct RunSettings {
  Targets targets;
  PlacementPolicy placement{};
  bool strict = false;
  bool zero_copy = false;
  Precision precision = Precision::AsWritten;
  bool winograd = true;
  int splits_left = 64;  ///< Each copies the rest of the graph, so their number is bounded.
  std::vector<std::string> warnings{};  ///< From choosing the device.
};

/// Safe to use from several threads. Making a plan does not hold up those whose plans are cached.
class Planner {
 public:
  /// The least recently used plan beyond this many is dropped.
  static constexpr std::size_t kMaxPlans = 32;

  /// `folded` must outlive the planner.
  Planner(const FoldedGraph& folded, RunSettings settings)
      : folded_(folded), settings_(std::move(settings)) {}

  /// A plan is keyed by the inputs' shapes and strides, and by the values that the host read to
  /// make it.
  std::shared_ptr<const Plan> plan_for(std::span<const Tensor> inputs);

  /// The operators that the plan for these inputs runs, before they are fused.
  Program program_for(std::span<const Tensor> inputs);

  /// From now on, plans keep these nodes in float32. Returns those that were not kept so already.
  std::vector<int> keep_wide(const std::vector<int>& nodes);

  const RunSettings& settings() const { return settings_; }
  std::vector<NodeFinding> fallbacks() const;

 private:
  struct Cached {
    Program program;
    std::shared_ptr<const Plan> plan;
  };

  std::shared_ptr<const Plan> find_plan(std::span<const Tensor> inputs);
  void rewrite(Program& program, const Backend& device);
  Schedule schedule_on(const Backend& device, Program program, std::span<const View> inputs);
  void watch_for_overflow(Schedule& schedule) const;
  Cached make_plan(std::span<const Tensor> inputs);
  std::vector<NodeFinding> host_work_in(const Program& program) const;
  void note_fallbacks(std::vector<NodeFinding> findings);

  const FoldedGraph& folded_;
  RunSettings settings_;

  std::mutex making_;  // Taken before `mutex_`.
  std::set<int> wide_nodes_;
  DerivedWeights derived_;
  DeviceWeights weights_;

  mutable std::mutex mutex_;
  std::list<std::shared_ptr<const Cached>> cache_;  // The most recently used comes first.
  std::vector<NodeFinding> fallbacks_;
};

}  // namespace tercet
