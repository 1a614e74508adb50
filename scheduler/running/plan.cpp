#include "scheduler/running/plan.hpp"

#include <algorithm>

#include "core/base/fail.hpp"
#include "core/tensor/bad_index.hpp"
#include "core/tensor/container.hpp"
#include "scheduler/compiling/host_values.hpp"
#include "scheduler/direct.hpp"
#include "scheduler/running/interrupts.hpp"
#include "scheduler/running/ports.hpp"

namespace tercet {
namespace {

// A bad index of an earlier run must not stay with the memory that this one writes anew.
void forget_earlier_runs(std::span<const Tensor> outputs, const Frame& frame, Backend& device) {
  const auto forget_all = [&](const BufferPtr& own) {
    if (own) forget_bad_indices(device, *own, own->size());
  };
  forget_all(frame.arenas[kGpu].get());
  for (const Port& port : frame.outputs[kGpu]) forget_all(port.staging.get());
  for (const Tensor& output : outputs) {
    const TensorState& state = Internal::state(output);
    forget_bad_indices(*state.backend, *state.buffer, state.view.size() * size_of(state.view.type));
  }
}

}  // namespace

Plan::Plan(CompiledStagePtr compiled, ExtentValues extents, const RunValues& values,
           const PlanContext& context, const Plan* earlier)
    : compiled_(std::move(compiled)),
      memory_(compiled_->memory),
      extents_(std::move(extents)),
      targets_(context.targets) {
  for (const Signature::Input& input : stage().signature.inputs)
    input_views_.push_back(extents_(input.view));
  for (const Signature::Known& known : stage().signature.known)
    known_.push_back(values[known.value]);
  for (const SymbolicInfo& info : compiled_->output_infos) output_infos_.push_back(extents_(info));
  compute_per_shape(context.regions);
  prepare_groups(context.weights, earlier);
  for (const Side side : {kHost, kGpu}) {
    arenas_[side] = memory_.arenas[side].layout_at(extents_);
    bytes_ += arenas_[side].blocks.size() * sizeof(ArenaBlock);
  }
}

void Plan::compute_per_shape(const Regions& regions) {
  ConstantBudget budget;
  budget.allow_for(regions.constant_bytes());
  const auto run = [&](const Program& program) {
    std::vector<Tensor> results = run_on_host(program, {}, extents_, regions.graph(), targets_.cpu);
    for (const Tensor& result : results) bytes_ += Internal::state(result).buffer->size();
    return results;
  };
  handed_over_ = run(stage().from_extents.program);
  for (const Tensor& result : run(compiled_->per_shape))
    per_shape_[kHost].push_back(Internal::state(result).buffer);
  per_shape_[kGpu].resize(per_shape_[kHost].size());
  for (const int number : memory_.per_shape_on_gpu) {
    const BufferPtr& buffer = per_shape_[kHost][number];
    per_shape_[kGpu][number] =
        copy_across({*targets_.cpu, buffer}, buffer->size(), *targets_.device);
  }
}

void Plan::prepare_groups(DeviceWeights& weights, const Plan* earlier) {
  const auto is_unchanged = [&](Extent extent) {
    return extents_(extent) == earlier->extents_(extent);
  };
  groups_.reserve(compiled_->groups.size());
  for (int number = 0; number < std::ssize(compiled_->groups); ++number) {
    const CompiledStage::TaskGroup& tasks = compiled_->groups[number];
    const PreparedGroup* before = earlier != nullptr ? &earlier->groups_[number] : nullptr;
    const PreparedGroup& group =
        before != nullptr && std::ranges::all_of(tasks.extents, is_unchanged)
            ? groups_.emplace_back(*before)
            : groups_.emplace_back(*compiled_, number, extents_, targets_, weights, before);
    workspace_bytes_[tasks.side] =
        std::max(workspace_bytes_[tasks.side], group.prepared().workspace_bytes());
    bytes_ += group.bytes();
  }
}

bool Plan::fits(const RunValues& values) const {
  const auto has_view = [&](int value, const View& view) {
    const Tensor& input = values[value];
    return input.defined() && !is_container(input) &&
           Internal::state(input).view.shape == view.shape &&
           (Internal::state(input).view == view || planned_view(input, *targets_.device) == view);
  };
  const auto has_contents = [&](const Signature::Known& known, const Tensor& contents) {
    return values.is_known(known.value) && same_contents(values[known.value], contents);
  };
  const Signature& signature = stage().signature;
  return std::ranges::equal(signature.inputs, input_views_, has_view, &Signature::Input::value) &&
         std::ranges::equal(signature.known, known_, has_contents) &&
         std::ranges::none_of(signature.absent, [&](int value) { return values[value].defined(); });
}

std::optional<Overflow> Plan::run(std::span<const Tensor> inputs, std::span<const Tensor> outputs,
                                  Frame& frame, const CopyObserver& on_copy) const {
  bind(inputs, outputs, frame, on_copy);
  forget_earlier_runs(outputs, frame, *targets_.device);
  const std::vector<CompiledStage::Step>& steps = compiled_->steps;
  if (memory_.watches_gpu) frame.overflows.prepare(steps.size(), *targets_.device);
  std::optional<Overflow> on_host;
  for (std::size_t step = 0; step < steps.size() && !on_host; ++step) {
    poll_interrupt_check();
    if (memory_.watches_gpu) frame.overflows.bind(step, frame.bindings);
    if (const auto* compute = std::get_if<Compute>(&steps[step])) {
      on_host = perform(*compute, frame);
    } else {
      perform(std::get<BufferAssignment::Move>(steps[step]), frame);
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
    frame.arenas[side].with_room_for(arenas_[side].bytes, *targets_.on(side));
    frame.workspaces[side].with_room_for(workspace_bytes_[side], *targets_.on(side));
    // Other plans have more ports, whose memory is kept.
    frame.inputs[side].resize(std::max(frame.inputs[side].size(), inputs.size()));
    frame.outputs[side].resize(std::max(frame.outputs[side].size(), outputs.size()));
  }
  frame.strings.resize(memory_.string_count);
  for (const int fed : memory_.inputs) {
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

// A place in the arena is the frame's slice number `binding`, until that is asked for again.
const BufferPtr& Plan::buffer_of(int slot, Frame& frame, std::size_t binding) const {
  const Slot& place = memory_.slots[slot];
  switch (place.kind) {
    case Slot::Kind::Input: return frame.inputs[place.side][place.number].bound;
    case Slot::Kind::Output: return frame.outputs[place.side][place.number].bound;
    case Slot::Kind::Strings: return frame.strings[place.number];
    case Slot::Kind::PerShape: return per_shape_[place.side][place.number];
    case Slot::Kind::Constant: return place.constant;
    case Slot::Kind::Arena: break;
  }
  const ArenaBlock& block = arenas_[place.side].blocks[place.number];
  return frame.slice(binding, frame.arenas[place.side].get(), block.offset, block.bytes);
}

// Only the old rows of a cache share an output's memory.
bool Plan::lies_in_place(const Compute& compute, const PreparedOperator::Part& part,
                         Frame& frame) const {
  const std::optional<Computation::Call>& call = compiled_->groups[compute.group].computation.call;
  return call && std::holds_alternative<Concat>(call->op.example()) && part.sources.size() == 1 &&
         part.sources[0] == 0 && memory_.slots[compute.inputs[0]].kind == Slot::Kind::Input &&
         buffer_of(compute.inputs[0], frame, 1) == frame.bindings.output;
}

std::optional<Overflow> Plan::perform(const Compute& compute, Frame& frame) const {
  const Slot& output = memory_.slots[compute.output];
  if (output.kind == Slot::Kind::Strings)
    frame.strings[output.number] =
        allocate_strings(extents_(output.bytes) / size_of(DataType::String));
  Bindings& bindings = frame.bindings;
  bindings.output = buffer_of(compute.output, frame, 0);
  bindings.workspace = frame.workspaces[output.side].get();
  std::atomic<bool> has_overflowed = false;
  bindings.overflow = compute.watches_overflow ? &has_overflowed : nullptr;
  const PreparedGroup& group = groups_[compute.group];
  const std::span<const PreparedOperator::Part> parts = group.prepared().parts();
  for (std::size_t part = 0; part < parts.size(); ++part) {
    const PreparedGroup::Constants& constants = group.constants_of(compute.member, part);
    const std::vector<int>& sources = parts[part].sources;
    if (output.kind == Slot::Kind::Output && lies_in_place(compute, parts[part], frame)) continue;
    bindings.inputs.resize(sources.size());
    for (std::size_t i = 0; i < sources.size(); ++i)
      bindings.inputs[i] = constants.bound[i] ? constants.bound[i]
                                              : buffer_of(compute.inputs[sources[i]], frame, i + 1);
    bindings.constants = constants.on_host;
    in_context([&] { return describe_task(compute.provenance); },
               [&] { group.prepared().run(parts[part], bindings, &compute.provenance); });
  }
  return has_overflowed ? std::optional(Overflow{compute.provenance.nodes}) : std::nullopt;
}

std::optional<Overflow> Plan::overflow_on_gpu(Frame& frame) const {
  if (!memory_.watches_gpu) return std::nullopt;
  for (const std::size_t step : frame.overflows.take(*targets_.device)) {
    const auto& compute = std::get<Compute>(compiled_->steps[step]);
    if (compute.watches_overflow) return Overflow{compute.provenance.nodes};
  }
  return std::nullopt;
}

void Plan::perform(const BufferAssignment::Move& move, Frame& frame) const {
  const auto range_of = [&](int slot) {
    const BufferPtr& buffer = buffer_of(slot, frame, 0);
    const BufferSlice* slice = buffer->as_slice();
    return BufferRange{*targets_.on(memory_.slots[slot].side), whole_of(buffer),
                       slice != nullptr ? slice->offset() : 0};
  };
  const BufferRange from = range_of(move.from);
  copy_bytes(from, range_of(move.to), extents_(memory_.slots[move.to].bytes));
}

}  // namespace tercet
