// A program becomes tasks: views are resolved, operators are fused, and each task gets a device.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/operators/definition.hpp"
#include "scheduler/planning/fusion_rules.hpp"
#include "scheduler/planning/program.hpp"

namespace tercet {

/// One buffer's worth of values, and where they come from: an input, a constant, or a task.
struct Storage {
  std::size_t bytes = 0;
  int input = -1;
  BufferPtr constant{};
};

struct StoredValue {
  int storage = -1;
  View view{};

  friend bool operator==(const StoredValue&, const StoredValue&) = default;
};

struct Task {
  Launches launches{};
  std::vector<int> inputs{};  ///< Storages.
  int output = -1;            ///< A storage that only this task writes.
  TensorInfo output_info{};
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
};

/// Fuses elementwise chains, with their views and casts, into one map or into the load of a
/// reduction. Each task goes to the device if it can. `inputs` says how each input is read; any
/// beyond its end is contiguous.
Schedule make_schedule(const Program& program, const FusionRules& rules,
                       std::span<const View> inputs = {});

/// A map's launch as a part of another kernel.
FusedMap as_fused_map(KernelSpec map);

/// The bits for a Constant instruction, if `view` of the host buffer is one number over and over.
std::optional<std::uint64_t> uniform_bits(const Buffer& buffer, const View& view);

}  // namespace tercet
