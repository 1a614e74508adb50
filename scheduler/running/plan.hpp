// A compiled stage at one request's extents: prepared kernels, and a place for each value.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "scheduler/compiling/compiled_stage.hpp"
#include "scheduler/running/frame.hpp"
#include "scheduler/running/prepared_group.hpp"
#include "scheduler/settings.hpp"

namespace tercet {

/// The nodes of a task in which float16 overflowed.
struct Overflow {
  std::vector<int> nodes;
};

/// Is told of each input or output that a run has to copy, since it is not where `device` needs it.
using CopyObserver = std::function<void(bool is_output, int number, const Backend& device)>;

/// What the plans of a session share. It must outlive them.
struct PlanContext {
  const Regions& regions;
  const Targets& targets;
  DeviceWeights& weights;
};

/// Immutable, so any number of threads may run it at once, each in its own frame.
class Plan {
 public:
  /// `extents` are those of the request that has these `values`. It takes over what has not changed
  /// since `earlier`, if there is such a plan of the same stage. Throws Unsupported if a device
  /// cannot run a task at these extents.
  Plan(CompiledStagePtr compiled, ExtentValues extents, const RunValues& values,
       const PlanContext& context, const Plan* earlier);

  const CompiledStagePtr& compiled() const { return compiled_; }
  const Stage& stage() const { return compiled_->stage; }
  const ExtentValues& extents() const { return extents_; }

  /// Whether the values have the shapes, strides and known contents that it was made for.
  bool fits(const RunValues& values) const;

  std::span<const View> input_views() const { return input_views_; }
  std::span<const TensorInfo> output_infos() const { return output_infos_; }
  /// The values of Stage::from_extents.
  std::span<const Tensor> handed_over() const { return handed_over_; }

  /// About what it takes of memory, beside its compiled stage.
  std::size_t bytes() const { return bytes_; }

  /// The tensors have the layouts that were planned for, and may be on any device. It gives the
  /// first task in which float16 overflowed, and then the outputs are of no use.
  [[nodiscard]] std::optional<Overflow> run(std::span<const Tensor> inputs,
                                            std::span<const Tensor> outputs, Frame& frame,
                                            const CopyObserver& on_copy) const;

 private:
  using Compute = CompiledStage::Compute;

  void compute_per_shape(const Regions& regions);
  void prepare_groups(DeviceWeights& weights, const Plan* earlier);
  void bind(std::span<const Tensor> inputs, std::span<const Tensor> outputs, Frame& frame,
            const CopyObserver& on_copy) const;
  const BufferPtr& buffer_of(int slot, Frame& frame, std::size_t binding) const;
  bool lies_in_place(const Compute& compute, const PreparedOperator::Part& part,
                     Frame& frame) const;
  std::optional<Overflow> perform(const Compute& compute, Frame& frame) const;
  std::optional<Overflow> overflow_on_gpu(Frame& frame) const;
  void perform(const BufferAssignment::Move& move, Frame& frame) const;

  CompiledStagePtr compiled_;
  const BufferAssignment& memory_;
  ExtentValues extents_;
  const Targets& targets_;
  std::vector<View> input_views_;
  std::vector<Tensor> known_;
  std::vector<TensorInfo> output_infos_;
  std::vector<Tensor> handed_over_;
  std::vector<PreparedGroup> groups_;
  std::size_t bytes_ = 0;
  // By Side.
  std::array<std::vector<BufferPtr>, 2> per_shape_;
  std::array<ArenaLayout, 2> arenas_;
  std::array<std::size_t, 2> workspace_bytes_{};
};

using PlanPtr = std::shared_ptr<const Plan>;

}  // namespace tercet
