// A stage as the passes have left it, which serves every request that its guards allow.
#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "scheduler/compiling/stage.hpp"
#include "scheduler/memory/buffer_assignment.hpp"
#include "scheduler/passes/appends.hpp"
#include "scheduler/prepared_operator.hpp"

namespace tercet {

/// Immutable, so any number of threads may use it at once.
struct CompiledStage {
  /// Tasks that differ only in their buffers, such as those of a model's equal layers. A plan
  /// prepares one routine for them all.
  struct TaskGroup {
    Computation computation;
    Side side;
    std::vector<Extent> extents;  ///< The symbolic ones in it.
    std::vector<int> steps;
  };
  /// A task of a group.
  struct Compute {
    int group;
    int member;               ///< Its place among the group's steps.
    std::vector<int> inputs;  ///< Slots, like the output.
    int output;
    Provenance provenance;
    bool watches_overflow;
  };
  using Step = std::variant<Compute, BufferAssignment::Move>;

  std::unique_ptr<SymbolTable> symbols;
  int serial = 0;  ///< Among those of its session.
  Stage stage{};
  Program per_shape{};  ///< It gives the PerShape values.
  Program verified{};   ///< Only in a session that verifies: its operators, before fusion.

  BufferAssignment memory{};  ///< Its tasks have become the steps.
  std::vector<TaskGroup> groups{};
  std::vector<Step> steps{};
  std::vector<SymbolicInfo> output_infos{};  ///< As the graph has them.
  std::vector<Append> appends{};

  /// The constants that were made for it, such as narrowed weights. Other stages may have the same.
  std::vector<BufferPtr> derived{};

  /// Takes the tasks of `memory`.
  void group_tasks(const GraphState& graph);
  /// About what it takes of the host's memory, but for constants.
  std::size_t bytes() const;
};

using CompiledStagePtr = std::shared_ptr<const CompiledStage>;

}  // namespace tercet
