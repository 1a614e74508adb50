// A program becomes tasks: views are resolved, operators are fused, and each task gets a device.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/ir/program.hpp"
#include "scheduler/fusion/computation.hpp"
#include "scheduler/fusion/fusion_rules.hpp"

namespace tercet {

/// One buffer's worth of elements, and where they come from. That is a task, unless one of the last
/// three is set.
struct Storage {
  Extent bytes = 0;
  int input = -1;
  int per_shape = -1;
  BufferPtr constant{};

  bool is_result() const { return input < 0 && per_shape < 0 && !constant; }
};

struct StoredValue {
  int storage = -1;
  SymbolicView view{};
};

struct Task {
  Computation computation;
  Launches launches{};  ///< At the example's extents, by which fusion and placement are decided.
  std::vector<int> inputs{};  ///< Storages.
  int output = -1;            ///< A storage that only this task writes.
  /// The graph's nodes that it computes, in order. None for a mere copy.
  std::vector<int> nodes{};
  Side side = kHost;
  bool falls_back = false;        ///< The GPU was asked for, but cannot run it.
  std::string reason{};           ///< For its side.
  bool watches_overflow = false;  ///< Whether that ends the run, which can be had in float32.
};

struct Schedule {
  std::vector<Storage> storages;
  std::vector<Task> tasks;           ///< In running order. Each is needed by an output.
  std::vector<StoredValue> outputs;  ///< Each is contiguous, and all of a task's own storage.
  /// A device refused something, or costs were compared. Much larger or smaller requests may do
  /// better.
  bool depends_on_sizes = false;
};

/// Fuses elementwise chains, with their views and casts, into one map or into the load of a
/// reduction. Each task goes to the device if it can. `inputs` says how each input is read; any
/// beyond its end is contiguous.
Schedule make_schedule(const Program& program, const FusionRules& rules,
                       std::span<const SymbolicView> inputs = {});

/// Gives the task the rules' arithmetic, the facts about its constants, and its launches.
void lower_task(Task& task, std::span<const Storage> storages, const FusionRules& rules);

}  // namespace tercet
