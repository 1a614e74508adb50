#include "scheduler/running/plan.hpp"

#include <algorithm>

#include "core/base/fail.hpp"
#include "core/tensor/bad_index.hpp"
#include "scheduler/direct.hpp"
#include "scheduler/running/interrupts.hpp"
#include "scheduler/running/ports.hpp"
#include "scheduler/work.hpp"

namespace tercet {
namespace {

std::string describe_task(const GraphState& graph, const std::vector<int>& nodes) {
  if (nodes.empty()) return "copying an output";
  const std::string first = graph.describe(nodes[0]);
  return nodes.size() == 1 ? first : fmt::format("{}, fused with {} more", first, nodes.size() - 1);
}

// A rough count, of which the first figure was measured on MiniLM. A recurrence may have a kernel
// or a dispatch for each step.
std::size_t bytes_held_for(const PreparedOperator::Part& part) {
  constexpr std::size_t kPerRoutine = 6000;
  constexpr std::size_t kPerLaunch = 300;
  return kPerRoutine + kPerLaunch * static_cast<std::size_t>(work_of(part.spec).launches);
}

// A bad index of an earlier run must not stay with the memory that this one writes anew.
void forget_earlier_runs(std::span<const Tensor> outputs, const Frame& frame, Backend& device) {
  const auto forget_all = [&](const BufferPtr& own) {
    if (own) forget_bad_indices(device, *own, own->size());
  };
  forget_all(frame.arenas[kGpu].get());
  for (const Port& port : frame.outputs[kGpu]) forget_all(port.staging.get());
  for (const Tensor& output : outputs) {
    const TensorState& state = Internal::state(output);
    forget_bad_indices(*state.backend, *state.buffer, byte_size(output.info()));
  }
}

}  // namespace

Plan::Plan(const GraphState& graph, Schedule schedule, std::vector<View> inputs, Targets targets,
           DeviceWeights& weights)
    : graph_(graph), input_views_(std::move(inputs)), targets_(std::move(targets)) {
  for (const StoredValue& output : schedule.outputs) output_infos_.push_back(output.view.info());
  memory_ = plan_memory(std::move(schedule));
  for (int number = 0; number < std::ssize(memory_.slots); ++number) {
    if (memory_.slots[number].kind == Slot::Kind::Input) fed_.push_back(number);
  }
  for (MemoryPlan::Step& step : std::exchange(memory_.steps, {})) {
    if (auto* task = std::get_if<Task>(&step)) {
      steps_.emplace_back(prepare(std::move(*task), weights));
    } else {
      steps_.emplace_back(std::get<MemoryPlan::Move>(step));
    }
  }
}

Plan::Compute Plan::prepare(Task task, DeviceWeights& weights) {
  const Side side = memory_.slots[task.output].side;
  PreparedOperator prepared =
      in_context([&] { return describe_task(graph_, task.nodes); },
                 [&] {
                   return PreparedOperator(targets_.on(side), std::move(task.launches),
                                           {&graph_, task.nodes, std::move(task.reason)});
                 });
  workspace_bytes_[side] = std::max(workspace_bytes_[side], prepared.workspace_bytes());
  watches_gpu_ |= side == kGpu && task.watches_overflow;
  std::vector<std::vector<int>> inputs;
  for (const PreparedOperator::Part& part : prepared.parts()) {
    inputs.push_back(slots_for(part, task, weights));
    bytes_of_steps_ += bytes_held_for(part);
  }
  return {std::move(prepared), std::move(inputs), task.output, task.watches_overflow};
}

std::vector<int> Plan::slots_for(const PreparedOperator::Part& part, const Task& task,
                                 DeviceWeights& weights) {
  const std::vector<Packing>& packings = part.routine.packings;
  std::vector<int> slots;
  for (int input = 0; input < std::ssize(part.sources); ++input) {
    int& number = slots.emplace_back(task.inputs[part.sources[input]]);
    const Slot slot = memory_.slots[number];
    Backend& device = *targets_.on(slot.side);
    const auto packing = std::find_if(packings.begin(), packings.end(),
                                      [&](const Packing& each) { return each.input == input; });
    if (packing != packings.end()) {
      number = add_constant(
          weights.packed(slot.constant, part.spec.inputs[input], *packing, *targets_.cpu, device),
          slot.side);
    } else if (slot.kind == Slot::Kind::Constant) {
      number =
          add_constant(slot.side == kGpu ? weights.copy_of(slot.constant, *targets_.cpu, device)
                                         : aligned(slot.constant),
                       slot.side);
    }
  }
  return slots;
}

int Plan::add_constant(BufferPtr buffer, Side side) {
  memory_.slots.push_back(
      {.kind = Slot::Kind::Constant, .side = side, .constant = std::move(buffer)});
  return static_cast<int>(memory_.slots.size()) - 1;
}

std::optional<Overflow> Plan::run(std::span<const Tensor> inputs, std::span<const Tensor> outputs,
                                  Frame& frame, const CopyObserver& on_copy) const {
  bind(inputs, outputs, frame, on_copy);
  forget_earlier_runs(outputs, frame, *targets_.device);
  if (watches_gpu_) frame.overflows.prepare(steps_.size(), *targets_.device);
  std::optional<Overflow> on_host;
  for (std::size_t step = 0; step < steps_.size() && !on_host; ++step) {
    poll_interrupt_check();
    if (watches_gpu_) frame.overflows.bind(step, frame.bindings);
    if (const auto* compute = std::get_if<Compute>(&steps_[step])) {
      on_host = perform(*compute, frame);
    } else {
      perform(std::get<MemoryPlan::Move>(steps_[step]), frame);
    }
  }
  if (std::optional<Overflow> earlier = overflow_on_gpu(frame)) return earlier;
  if (on_host) return on_host;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Side side = memory_.slots[memory_.outputs[i]].side;
    deliver_output(frame.outputs[side][i], outputs[i], targets_.on(side));
  }
  targets_.device->flush();
  return std::nullopt;
}

void Plan::bind(std::span<const Tensor> inputs, std::span<const Tensor> outputs, Frame& frame,
                const CopyObserver& on_copy) const {
  for (const Side side : {kHost, kGpu}) {
    frame.arenas[side].with_room_for(memory_.arena_bytes[side], *targets_.on(side));
    frame.workspaces[side].with_room_for(workspace_bytes_[side], *targets_.on(side));
    // Other plans have more ports, whose memory is kept.
    frame.inputs[side].resize(std::max(frame.inputs[side].size(), inputs.size()));
    frame.outputs[side].resize(std::max(frame.outputs[side].size(), outputs.size()));
  }
  frame.strings.resize(memory_.string_count);
  for (const int fed : fed_) {
    const Slot& slot = memory_.slots[fed];
    const int i = slot.number;
    const bool is_in_place =
        bind_input(frame.inputs[slot.side][i], inputs[i], input_views_[i], targets_.on(slot.side));
    if (on_copy && !is_in_place) on_copy(false, i, *targets_.on(slot.side));
  }
  for (int i = 0; i < std::ssize(outputs); ++i) {
    const Side side = memory_.slots[memory_.outputs[i]].side;
    const bool is_in_place = bind_output(frame.outputs[side][i], outputs[i], *targets_.on(side));
    if (on_copy && !is_in_place) on_copy(true, i, *targets_.on(side));
  }
}

const BufferPtr& Plan::buffer_of(int slot, const Frame& frame) const {
  const Slot& place = memory_.slots[slot];
  switch (place.kind) {
    case Slot::Kind::Input: return frame.inputs[place.side][place.number].bound;
    case Slot::Kind::Output: return frame.outputs[place.side][place.number].bound;
    case Slot::Kind::Arena: return frame.arenas[place.side].get();
    case Slot::Kind::Strings: return frame.strings[place.number];
    case Slot::Kind::Constant: break;
  }
  return place.constant;
}

std::optional<Overflow> Plan::perform(const Compute& compute, Frame& frame) const {
  const Slot& output = memory_.slots[compute.output];
  if (output.kind == Slot::Kind::Strings) {
    frame.strings[output.number] = allocate_strings(output.bytes / size_of(DataType::String));
  }
  Bindings& bindings = frame.bindings;
  bindings.output = buffer_of(compute.output, frame);
  bindings.workspace = frame.workspaces[output.side].get();
  std::atomic<bool> has_overflowed = false;
  bindings.overflow = compute.watches_overflow ? &has_overflowed : nullptr;
  for (std::size_t part = 0; part < compute.inputs.size(); ++part) {
    bindings.inputs.clear();
    for (const int slot : compute.inputs[part]) bindings.inputs.push_back(buffer_of(slot, frame));
    in_context([&] { return describe_task(graph_, compute.nodes()); },
               [&] { compute.prepared.run(compute.prepared.parts()[part], bindings); });
  }
  return has_overflowed ? std::optional(Overflow{compute.nodes()}) : std::nullopt;
}

std::optional<Overflow> Plan::overflow_on_gpu(Frame& frame) const {
  if (!watches_gpu_) return std::nullopt;
  for (const std::size_t step : frame.overflows.take(*targets_.device)) {
    const auto& compute = std::get<Compute>(steps_[step]);
    if (compute.watches_overflow) return Overflow{compute.nodes()};
  }
  return std::nullopt;
}

void Plan::perform(const MemoryPlan::Move& move, Frame& frame) const {
  const auto range_of = [&](int slot) {
    const Slot& place = memory_.slots[slot];
    return BufferRange{*targets_.on(place.side), buffer_of(slot, frame), place.offset};
  };
  copy_bytes(range_of(move.from), range_of(move.to), memory_.slots[move.to].bytes);
}

}  // namespace tercet
