// Running a graph as one plan or, where shapes depend on computed values, as several in turn.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "scheduler/running/runner.hpp"

namespace tercet {

/// A Runner that splits its graph for good when planning asks for that. Safe to use from several
/// threads.
class Pipeline {
 public:
  /// `graph` must outlive the pipeline.
  Pipeline(const GraphState& graph, const RunSettings& settings);
  ~Pipeline();

  std::vector<Tensor> run(std::span<const Tensor> inputs);
  void run_into(std::span<const Tensor> inputs, std::span<const Tensor> outputs);

  const Targets& targets() const { return whole_.settings().targets; }
  std::vector<NodeFinding> fallbacks() const;
  std::vector<std::string> warnings() const;

 private:
  struct Halves;

  std::vector<Tensor> run(std::span<const Tensor> inputs, bool stay_on_device);
  std::vector<Tensor> inputs_of_tail(std::span<const Tensor> inputs, bool stay_on_device);
  template <class Request>
  auto serve(std::span<const Tensor> inputs, const Request& request);

  Runner whole_;
  std::once_flag split_once_;
  std::unique_ptr<Halves> halves_;
  std::atomic<bool> is_split_{false};
};

}  // namespace tercet
