#include "scheduler/memory/buffer_assignment.hpp"

namespace tercet {
namespace {

constexpr int kNone = -1;

bool may_overwrite(const Task& task, int slot) {
  const std::optional<SymbolicMap>& map = task.computation.map;
  if (!map || task.computation.call) return false;
  for (std::size_t i = 0; i < task.inputs.size(); ++i) {
    const SymbolicView& view = map->inputs[i];
    if (task.inputs[i] == slot && (size_of(view.type) != size_of(task.computation.result.type) ||
                                   !is_same(view.offset, 0) || !view.is_contiguous()))
      return false;
  }
  return true;
}

class BufferAssigner {
 public:
  explicit BufferAssigner(Schedule schedule)
      : schedule_(std::move(schedule)),

        slots_of_(schedule_.storages.size(), {kNone, kNone}),
        output_number_(slots_of_.size(), kNone) {}

  BufferAssignment assign() {
    assignment_.outputs.resize(schedule_.outputs.size());
    for (int i = 0; i < std::ssize(schedule_.outputs); ++i)
      output_number_[schedule_.outputs[i].storage] = i;
    for (Task& task : schedule_.tasks) add_step(std::move(task));
    pack(kHost);
    pack(kGpu);
    return std::move(assignment_);
  }

 private:
  int next_step() const { return static_cast<int>(assignment_.steps.size()); }

  void add_step(Task task) {
    const Side side = task.side;
    for (int& input : task.inputs) input = slot_on(side, input);
    for (const int input : task.inputs) lives_[input].last_step = next_step();

    const int number = output_number_[task.output];
    if (number != kNone) {
      task.output = assignment_.outputs[number] =
          add_slot(task.output, {Slot::Kind::Output, side, 0, number});
    } else if (task.computation.result.type == DataType::String) {
      task.output =
          add_slot(task.output, {Slot::Kind::Strings, side, 0, assignment_.string_count++});
    } else {
      task.output = add_slot(task.output, {Slot::Kind::Arena, side});
    }
    assignment_.watches_gpu |= side == kGpu && task.watches_overflow;
    task.launches = {};
    assignment_.steps.emplace_back(std::move(task));
  }

  int slot_on(Side side, int storage) {
    if (const int slot = slots_of_[storage][side]; slot != kNone) return slot;
    const Storage& source = schedule_.storages[storage];
    if (source.input >= 0)
      return assignment_.inputs.emplace_back(
          add_slot(storage, {Slot::Kind::Input, side, 0, source.input}));
    if (source.per_shape >= 0) {
      if (side == kGpu) assignment_.per_shape_on_gpu.push_back(source.per_shape);
      return add_slot(storage, {Slot::Kind::PerShape, side, 0, source.per_shape});
    }
    if (source.constant)
      return add_slot(storage,
                      {.kind = Slot::Kind::Constant, .side = side, .constant = source.constant});
    const int from = slots_of_[storage][side == kHost ? kGpu : kHost];
    const int to = add_slot(storage, {Slot::Kind::Arena, side});
    lives_[from].last_step = next_step();
    assignment_.steps.emplace_back(BufferAssignment::Move{from, to});
    return to;
  }

  int add_slot(int storage, Slot slot) {
    slot.bytes = schedule_.storages[storage].bytes;
    slots_of_[storage][slot.side] = static_cast<int>(assignment_.slots.size());
    lives_.push_back({0, next_step(), next_step()});
    assignment_.slots.push_back(std::move(slot));
    return static_cast<int>(assignment_.slots.size()) - 1;
  }

  // The input whose room the slot can take over, if any.
  int overwritten_by(int slot) const {
    const int step = lives_[slot].first_step;
    const auto* task = std::get_if<Task>(&assignment_.steps[step]);
    if (task == nullptr) return kNone;
    for (const int input : task->inputs) {
      const bool is_spare =
          assignment_.slots[input].kind == Slot::Kind::Arena && lives_[input].last_step == step;
      if (is_spare && is_same(assignment_.slots[input].bytes, assignment_.slots[slot].bytes) &&
          may_overwrite(*task, input))
        return input;
    }
    return kNone;
  }

  void pack(Side side) {
    std::vector<ArenaBlock> blocks;
    std::vector<Extent> sizes;
    for (int number = 0; number < std::ssize(assignment_.slots); ++number) {
      Slot& slot = assignment_.slots[number];
      if (slot.kind != Slot::Kind::Arena || slot.side != side) continue;
      if (const int input = overwritten_by(number); input != kNone) {
        slot.number = assignment_.slots[input].number;
        blocks[slot.number].last_step = lives_[number].last_step;
      } else {
        slot.number = static_cast<int>(blocks.size());
        blocks.push_back(lives_[number]);
        sizes.push_back(slot.bytes);
      }
    }
    assignment_.arenas[side] = Arena(std::move(blocks), std::move(sizes),
                                     side == kGpu ? kGpuOffsetAlignment : kHostAlignment);
  }

  Schedule schedule_;
  std::vector<std::array<int, 2>> slots_of_;  // Of each storage.
  std::vector<int> output_number_;            // Of each storage.
  std::vector<ArenaBlock> lives_;             // Of each slot.
  BufferAssignment assignment_;
};

}  // namespace

BufferAssignment assign_buffers(Schedule schedule) {
  return BufferAssigner(std::move(schedule)).assign();
}

}  // namespace tercet
