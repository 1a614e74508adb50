// Making and caching the plans of one graph on one device.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "scheduler/running/plan.hpp"
#include "tercet/session.hpp"

namespace tercet {

/// Safe to use from several threads. Making a plan does not hold up those whose plans are cached.
class Planner {
 public:
  /// The least recently used plan beyond this many is dropped.
  static constexpr std::size_t kMaxPlans = 32;

  /// `folded` must outlive the planner.
  Planner(const FoldedGraph& folded, Targets targets, bool strict)
      : folded_(folded), targets_(std::move(targets)), strict_(strict) {}

  /// A plan is keyed by the inputs' shapes, and by the values that the host read to make it.
  std::shared_ptr<const Plan> plan_for(std::span<const Tensor> inputs);

  const Targets& targets() const { return targets_; }
  std::vector<NodeFinding> fallbacks() const;

 private:
  struct Cached {
    std::vector<TensorInfo> inputs;
    Program program;
    std::shared_ptr<const Plan> plan;
  };

  std::shared_ptr<const Plan> find_plan(std::span<const Tensor> inputs);
  Cached make_plan(std::span<const Tensor> inputs);
  void note_fallbacks(const Schedule& schedule);

  const FoldedGraph& folded_;
  Targets targets_;
  bool strict_;

  std::mutex making_;  // Taken before `mutex_`.
  DeviceWeights weights_;

  mutable std::mutex mutex_;
  std::list<Cached> cache_;  // The most recently used comes first.
  std::vector<NodeFinding> fallbacks_;
};

}  // namespace tercet
