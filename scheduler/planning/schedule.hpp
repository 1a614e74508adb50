// The second step of planning: views are resolved, and the operators that are left get a device.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/operators/definition.hpp"
#include "scheduler/planning/unfolding.hpp"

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
};

struct Task {
  Launches launches;
  std::vector<int> inputs;  ///< Storages.
  int output = -1;          ///< A storage that only this task writes.
  TensorInfo output_info{};
  int node = -1;            ///< In the graph; -1 for a copy that gives an output its own memory.
  bool falls_back = false;  ///< It runs on the CPU instead of the device.
  std::string reason{};
};

struct Schedule {
  std::vector<Storage> storages;
  std::vector<Task> tasks;           ///< In running order. Each is needed by an output.
  std::vector<StoredValue> outputs;  ///< Each is contiguous, and all of a task's own storage.
};

Schedule make_schedule(const Program& program, const Backend& device);

}  // namespace tercet
