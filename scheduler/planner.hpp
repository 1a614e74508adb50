// Making and caching the plans of one graph on one device.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "scheduler/planning/plan.hpp"
#include "tercet/session.hpp"

namespace tercet {

/// Safe to use from several threads.
class Planner {
 public:
  /// The least recently used plan beyond this many is dropped.
  static constexpr std::size_t kMaxPlans = 32;

  /// `graph` must outlive the planner. Throws if it has an unsupported node.
  Planner(const GraphState& graph, Targets targets, bool strict);

  /// A plan is keyed by the inputs' shapes, and by the values that the host read to make it.
  std::shared_ptr<const Plan> plan_for(std::span<const Tensor> inputs);

  std::vector<NodeFinding> fallbacks() const;

 private:
  struct Cached {
    std::vector<TensorInfo> inputs;
    Program program;
    std::shared_ptr<const Plan> plan;
  };

  Cached make_plan(std::span<const Tensor> inputs);
  void note_fallbacks(const Schedule& schedule);

  const GraphState& graph_;
  Targets targets_;
  bool strict_;

  mutable std::mutex mutex_;
  std::list<Cached> cache_;  // The most recently used comes first.
  DeviceWeights weights_;
  std::vector<NodeFinding> fallbacks_;
};

}  // namespace tercet
