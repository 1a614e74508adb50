// Prepared kernels and transfers, ready to run for one set of input shapes.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "scheduler/planning/memory.hpp"
#include "scheduler/prepared_operator.hpp"
#include "scheduler/running/frame.hpp"
#include "scheduler/running/weights.hpp"

namespace tercet {

/// The nodes of a task in which float16 overflowed.
struct Overflow {
  std::vector<int> nodes;
};

/// Where a session runs. For a CPU session both are the same.
struct Targets {
  BackendPtr device;
  BackendPtr cpu;

  const BackendPtr& on(Side side) const { return side == kHost ? cpu : device; }
};

/// Is told of each input or output that a run has to copy, since it is not where `device` needs it.
using CopyObserver = std::function<void(bool is_output, int number, const Backend& device)>;

/// Immutable, so any number of threads may run it at once, each in its own frame.
class Plan {
 public:
  /// `graph` must outlive the plan.
  Plan(const GraphState& graph, Schedule schedule, std::vector<View> inputs, Targets targets,
       DeviceWeights& weights);

  std::span<const TensorInfo> output_infos() const { return output_infos_; }

  std::span<const View> input_views() const { return input_views_; }

  /// About what its steps take of the host's memory.
  std::size_t bytes_of_steps() const { return bytes_of_steps_; }

  /// The tensors have the layouts that were planned for, and may be on any device. It gives the
  /// first task in which float16 overflowed, and then the outputs are of no use.
  [[nodiscard]] std::optional<Overflow> run(std::span<const Tensor> inputs,
                                            std::span<const Tensor> outputs, Frame& frame,
                                            const CopyObserver& on_copy) const;

 private:
  struct Compute {
    PreparedOperator prepared;
    std::vector<std::vector<int>> inputs;  // The slots that each part reads.
    int output;
    bool watches_overflow;

    const std::vector<int>& nodes() const { return prepared.provenance().nodes; }
  };

  Compute prepare(Task task, DeviceWeights& weights);
  std::vector<int> slots_for(const PreparedOperator::Part& part, const Task& task,
                             DeviceWeights& weights);
  int add_constant(BufferPtr buffer, Side side);
  void bind(std::span<const Tensor> inputs, std::span<const Tensor> outputs, Frame& frame,
            const CopyObserver& on_copy) const;
  const BufferPtr& buffer_of(int slot, const Frame& frame) const;
  std::optional<Overflow> perform(const Compute& compute, Frame& frame) const;
  std::optional<Overflow> overflow_on_gpu(Frame& frame) const;
  void perform(const MemoryPlan::Move& move, Frame& frame) const;

  const GraphState& graph_;
  std::vector<View> input_views_;
  Targets targets_;
  std::vector<TensorInfo> output_infos_;
  // Its steps have become `steps_`. Its own constants stay on the host, and kernels read copies
  // from slots that are added.
  MemoryPlan memory_;
  std::vector<int> fed_;  // The slots that hold inputs.
  std::vector<std::variant<Compute, MemoryPlan::Move>> steps_;
  std::array<std::size_t, 2> workspace_bytes_{};
  std::size_t bytes_of_steps_ = 0;
  bool watches_gpu_ = false;
};

}  // namespace tercet
