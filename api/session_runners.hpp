// What a session has prepared: a runner for its graph, and one for each set of weights that runs
// have overridden. So a weight is a constant like any other until a run names it.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "scheduler/running/runner.hpp"
#include "scheduler/running/serial_queue.hpp"

namespace tercet {

/// Safe to use from several threads.
class SessionRunners {
 public:
  /// The least recently used set beyond this many is dropped.
  static constexpr std::size_t kMaxSetsOfWeights = 8;

  struct Overriding {
    Overriding(const Graph& whole, std::vector<std::string> names, const RunSettings& settings);

    std::vector<std::string> weights;
    Graph graph;  ///< It takes them after the session's own inputs.
    Runner runner;
  };

  /// Both must outlive it.
  SessionRunners(const Graph& graph, const RunSettings& settings);

  Runner& usual() { return usual_; }
  std::shared_ptr<Overriding> overriding(const std::vector<std::string>& weights);
  SerialQueue& queue() { return queue_; }

  /// Of all the runners, each once.
  std::vector<NodeFinding> fallbacks() const;
  std::vector<std::string> warnings() const;

 private:
  template <class T>
  std::vector<T> gathered(std::vector<T> (Runner::*list)() const) const;

  const Graph& graph_;
  const RunSettings& settings_;
  Runner usual_;
  mutable std::mutex mutex_;
  std::list<std::shared_ptr<Overriding>> overriding_;  // The most recently used comes first.
  SerialQueue queue_;  // Last, so that it finishes while the others still live.
};

}  // namespace tercet
