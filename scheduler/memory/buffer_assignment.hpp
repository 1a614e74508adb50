// Where each of a schedule's values lies, and the transfers between the host and the GPU.
#pragma once

#include <array>
#include <cstdint>
#include <variant>
#include <vector>

#include "scheduler/fusion/schedule.hpp"
#include "scheduler/memory/arena.hpp"

namespace tercet {

/// A storage's place in one memory.
struct Slot {
  enum class Kind : std::uint8_t {
    Constant,
    PerShape,
    Input,
    Output,
    Arena,    ///< In the one buffer that the values in between share.
    Strings,  ///< In a buffer of its own, since its elements are objects.
  };

  Kind kind = Kind::Arena;
  Side side = kHost;
  Extent bytes = 0;
  int number = 0;  ///< Among those of its kind. In the arena, it is a block.
  BufferPtr constant{};
};

struct BufferAssignment {
  struct Move {
    int from;
    int to;
  };
  /// A task's inputs and output are slots here.
  using Step = std::variant<Task, Move>;

  std::vector<Slot> slots;
  std::vector<Step> steps;
  std::vector<int> inputs;  ///< Slots, like the outputs. An input may have one on each side.
  std::vector<int> outputs;
  std::array<Arena, 2> arenas;
  std::vector<int> per_shape_on_gpu;  ///< By their numbers.
  int string_count = 0;
  bool watches_gpu = false;  ///< For an overflow of float16.
};

/// A value takes room in the arena from its task to its last reader. A map overwrites an input that
/// it is the last to read, if it reads each element just where it writes.
BufferAssignment assign_buffers(Schedule schedule);

}  // namespace tercet
