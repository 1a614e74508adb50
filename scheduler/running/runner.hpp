// Running a graph's requests, and recovering on the CPU when the GPU fails.
#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "scheduler/running/planner.hpp"

namespace tercet {

/// Runs checked inputs through one plan, or throws SplitNeeded. Safe to use from several threads.
class Runner {
 public:
  /// `graph` must outlive the runner.
  Runner(const GraphState& graph, const RunSettings& settings);

  /// The outputs are on the CPU, unless they are to `stay_on_device`.
  std::vector<Tensor> run(std::span<const Tensor> inputs, bool stay_on_device);
  void run_into(std::span<const Tensor> inputs, std::span<const Tensor> outputs);

  const FoldedGraph& folded() const { return folded_; }
  const RunSettings& settings() const { return on_device_.planner.settings(); }
  std::vector<NodeFinding> fallbacks() const { return on_device_.planner.fallbacks(); }
  std::vector<std::string> warnings() const;

 private:
  struct Route {
    Planner planner;
    FramePool frames{};
  };

  template <class Request>
  auto with_recovery(const Request& request);
  // Returns false if the request must be planned and run again.
  bool run_plan(const Plan& plan, Route& route, std::span<const Tensor> inputs,
                std::span<const Tensor> outputs);
  void add_warning(std::string warning);
  void warn(const Error& error);

  FoldedGraph folded_;
  Route on_device_;
  Route on_cpu_;
  std::atomic<bool> has_failed_{false};

  mutable std::mutex mutex_;
  std::vector<std::string> warnings_;
};

}  // namespace tercet
