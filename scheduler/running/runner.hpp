// Running a graph's requests, and recovering on the CPU when the GPU fails.
#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "scheduler/running/execution.hpp"

namespace tercet {

/// Takes inputs that were checked. Safe to use from several threads.
class Runner {
 public:
  /// `graph` must outlive the runner.
  Runner(const GraphState& graph, const RunSettings& settings);

  std::vector<Tensor> run(std::span<const Tensor> inputs, const OutputMemory* memory = nullptr) {
    return serve({inputs, {}, request_count_++, memory});
  }
  void run_into(std::span<const Tensor> inputs, std::span<const Tensor> outputs) {
    serve({inputs, outputs, request_count_++});
  }

  std::vector<NodeFinding> fallbacks() const { return on_device_.planner.fallbacks(); }
  std::vector<std::string> warnings() const;

 private:
  const RunSettings& settings() const { return on_device_.planner.settings(); }
  std::vector<Tensor> serve(const Request& request);
  std::vector<Tensor> serve_on(Route& route, const Request& request);
  void add_warning(std::string warning);
  void release_memory();
  void warn(const Error& error);

  Regions regions_;
  Route on_device_;
  Route on_cpu_;
  std::atomic<bool> has_failed_{false};
  std::atomic<std::uint64_t> request_count_{0};

  mutable std::mutex mutex_;
  std::vector<std::string> warnings_;
};

}  // namespace tercet
