// The last step of planning: a schedule becomes prepared kernels, transfers and buffer lifetimes.
#pragma once

#include <span>
#include <variant>
#include <vector>

#include "scheduler/planning/schedule.hpp"
#include "scheduler/planning/weights.hpp"
#include "scheduler/prepared_operator.hpp"

namespace tercet {

/// Where a session runs. For a CPU session both are the same.
struct Targets {
  BackendPtr device;
  BackendPtr cpu;
};

/// Immutable, so any number of threads may run it at once.
class Plan {
 public:
  /// `graph` must outlive the plan.
  Plan(const GraphState& graph, Schedule schedule, const Targets& targets, DeviceWeights& weights);

  /// The inputs have the types and shapes that were planned for.
  std::vector<Tensor> run(std::span<const Tensor> inputs) const;

 private:
  class Builder;

  /// A storage's buffer on one device.
  struct Slot {
    BackendPtr backend;
    std::size_t bytes = 0;
  };
  struct Feed {
    int input;
  };
  struct Move {
    int from;
  };
  struct Compute {
    PreparedOperator prepared;
    std::vector<int> inputs;
    TensorInfo output;
    int node;
  };
  /// Step i fills slot i. A BufferPtr is a constant.
  struct Step {
    std::variant<BufferPtr, Feed, Move, Compute> action;
    Slot slot;
    std::vector<int> released{};  ///< The slots that no later step reads.
  };
  struct Output {
    int slot;
    View view;
  };

  BufferPtr perform(const Step& step, std::span<const Tensor> inputs,
                    std::span<const BufferPtr> buffers) const;

  const GraphState& graph_;
  BackendPtr device_;
  std::vector<Step> steps_;
  std::vector<Output> outputs_;
};

}  // namespace tercet
