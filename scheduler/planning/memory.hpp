// Where each of a schedule's values lies, and the transfers between the host and the GPU.
#pragma once

#include <array>
#include <cstdint>
#include <variant>
#include <vector>

#include "scheduler/planning/schedule.hpp"

namespace tercet {

/// A storage's place in one memory.
struct Slot {
  enum class Kind : std::uint8_t {
    Constant,
    Input,
    Output,
    Arena,    ///< In the one buffer that the values in between share.
    Strings,  ///< In a buffer of its own, since its elements are objects.
  };

  Kind kind = Kind::Arena;
  Side side = kHost;
  std::size_t bytes = 0;
  int number = 0;          ///< Among the inputs, the outputs or the strings.
  std::size_t offset = 0;  ///< In the arena.
  BufferPtr constant{};
};

struct MemoryPlan {
  struct Move {
    int from;
    int to;
  };
  /// A task's inputs and output are slots here, and its views are at their offsets.
  using Step = std::variant<Task, Move>;

  std::vector<Slot> slots;
  std::vector<Step> steps;
  std::vector<int> outputs;  ///< Slots.
  std::array<std::size_t, 2> arena_bytes{};
  int string_count = 0;
};

/// A value takes room in the arena from its task to its last reader. A map overwrites an input that
/// it is the last to read, if it reads each element just where it writes.
MemoryPlan plan_memory(Schedule schedule);

}  // namespace tercet
