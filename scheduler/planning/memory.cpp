#include "scheduler/planning/memory.hpp"

#include "scheduler/planning/arena.hpp"

namespace tercet {
namespace {

constexpr int kNone = -1;

// The views of the buffers that are bound as inputs, in their order.
std::vector<View*> bound_views(KernelSpec& spec) {
  std::vector<View*> views;
  for (View& view : spec.load ? spec.load->inputs : spec.inputs) views.push_back(&view);
  if (spec.store) {
    for (View& view : spec.store->inputs) views.push_back(&view);
  }
  return views;
}

bool may_overwrite(const Task& task, int slot) {
  if (task.launches.size() != 1) return false;
  const auto& [spec, sources] = task.launches[0];
  if (!std::holds_alternative<MapPrimitive>(spec.primitive)) return false;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (task.inputs[sources[i]] == slot && !is_in_step(spec.inputs[i], spec.output)) return false;
  }
  return true;
}

class MemoryPlanner {
 public:
  explicit MemoryPlanner(Schedule schedule)
      : schedule_(std::move(schedule)),

        slots_of_(schedule_.storages.size(), {kNone, kNone}),
        output_number_(slots_of_.size(), kNone) {}

  MemoryPlan plan() {
    plan_.outputs.resize(schedule_.outputs.size());
    for (int i = 0; i < std::ssize(schedule_.outputs); ++i)
      output_number_[schedule_.outputs[i].storage] = i;
    for (Task& task : schedule_.tasks) add_step(std::move(task));
    pack(kHost);
    pack(kGpu);
    for (MemoryPlan::Step& step : plan_.steps) {
      if (auto* task = std::get_if<Task>(&step)) move_views_to_offsets(*task);
    }
    return std::move(plan_);
  }

 private:
  int next_step() const { return static_cast<int>(plan_.steps.size()); }

  void add_step(Task task) {
    const Side side = task.side;
    for (int& input : task.inputs) input = slot_on(side, input);
    for (const int input : task.inputs) lives_[input].last_step = next_step();

    const int number = output_number_[task.output];
    if (number != kNone) {
      task.output = plan_.outputs[number] =
          add_slot(task.output, {Slot::Kind::Output, side, 0, number});
    } else if (task.output_info.type == DataType::String) {
      task.output = add_slot(task.output, {Slot::Kind::Strings, side, 0, plan_.string_count++});
    } else {
      task.output = add_slot(task.output, {Slot::Kind::Arena, side});
    }
    plan_.steps.emplace_back(std::move(task));
  }

  int slot_on(Side side, int storage) {
    if (const int slot = slots_of_[storage][side]; slot != kNone) return slot;
    const Storage& source = schedule_.storages[storage];
    if (source.input >= 0) return add_slot(storage, {Slot::Kind::Input, side, 0, source.input});
    if (source.constant)
      return add_slot(storage,
                      {.kind = Slot::Kind::Constant, .side = side, .constant = source.constant});
    const int from = slots_of_[storage][side == kHost ? kGpu : kHost];
    const int to = add_slot(storage, {Slot::Kind::Arena, side});
    lives_[from].last_step = next_step();
    plan_.steps.emplace_back(MemoryPlan::Move{from, to});
    return to;
  }

  int add_slot(int storage, Slot slot) {
    slot.bytes = schedule_.storages[storage].bytes;
    slots_of_[storage][slot.side] = static_cast<int>(plan_.slots.size());
    lives_.push_back({slot.bytes, next_step(), next_step()});
    plan_.slots.push_back(std::move(slot));
    return static_cast<int>(plan_.slots.size()) - 1;
  }

  // The input whose room the slot can take over, if any.
  int overwritten_by(int slot) const {
    const int step = lives_[slot].first_step;
    const auto* task = std::get_if<Task>(&plan_.steps[step]);
    if (task == nullptr) return kNone;
    for (const int input : task->inputs) {
      const bool is_spare =
          plan_.slots[input].kind == Slot::Kind::Arena && lives_[input].last_step == step;
      if (is_spare && lives_[input].bytes == lives_[slot].bytes && may_overwrite(*task, input))
        return input;
    }
    return kNone;
  }

  void pack(Side side) {
    std::vector<ArenaBlock> blocks;
    std::vector<int> block_of(plan_.slots.size(), kNone);
    for (int slot = 0; slot < std::ssize(block_of); ++slot) {
      if (plan_.slots[slot].kind != Slot::Kind::Arena || plan_.slots[slot].side != side) continue;
      if (const int input = overwritten_by(slot); input != kNone) {
        block_of[slot] = block_of[input];
        blocks[block_of[slot]].last_step = lives_[slot].last_step;
      } else {
        block_of[slot] = static_cast<int>(blocks.size());
        blocks.push_back(lives_[slot]);
      }
    }
    plan_.arena_bytes[side] = pack_arena(blocks);
    for (std::size_t slot = 0; slot < block_of.size(); ++slot) {
      if (block_of[slot] != kNone) plan_.slots[slot].offset = blocks[block_of[slot]].offset;
    }
  }

  void move_views_to_offsets(Task& task) const {
    const auto move = [&](View& view, int slot) {
      view.offset += static_cast<std::int64_t>(plan_.slots[slot].offset / size_of(view.type));
    };
    for (auto& [spec, sources] : task.launches) {
      const std::vector<View*> views = bound_views(spec);
      for (std::size_t i = 0; i < views.size(); ++i) move(*views[i], task.inputs[sources[i]]);
      move(spec.output, task.output);
    }
  }

  Schedule schedule_;
  std::vector<std::array<int, 2>> slots_of_;  // Of each storage.
  std::vector<int> output_number_;            // Of each storage.
  std::vector<ArenaBlock> lives_;             // Of each slot.
  MemoryPlan plan_;
};

}  // namespace

MemoryPlan plan_memory(Schedule schedule) { return MemoryPlanner(std::move(schedule)).plan(); }

}  // namespace tercet
