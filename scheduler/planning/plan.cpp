#include "scheduler/planning/plan.hpp"

#include <array>

#include "core/fail.hpp"
#include "scheduler/direct.hpp"

namespace tercet {
namespace {

constexpr int kNoSlot = -1;

// A buffer on `backend` that starts with the tensor's elements in row-major order.
BufferPtr dense_buffer(const Tensor& tensor, const BackendPtr& backend) {
  Tensor moved = transfer(tensor, backend);
  if (!moved.is_contiguous() || Internal::state(moved).view.offset != 0) {
    moved = packed_copy(moved);
  }
  return Internal::state(moved).buffer;
}

std::string describe_task(const GraphState& graph, int node) {
  return node < 0 ? "copying an output" : graph.describe(node);
}

}  // namespace

class Plan::Builder {
 public:
  Builder(std::vector<Step>& steps, const std::vector<Storage>& storages, const Targets& targets,
          DeviceWeights& weights)
      : steps_(steps),
        storages_(storages),
        targets_(targets),
        weights_(weights),
        slots_(storages.size(), {kNoSlot, kNoSlot}),
        computed_in_(storages.size(), kNoSlot) {}

  void add(Task task) {
    const BackendPtr& backend = task.falls_back ? targets_.cpu : targets_.device;
    for (int& input : task.inputs) input = slot_on(backend, input);
    for (const int input : task.inputs) last_reader_[input] = static_cast<int>(steps_.size());
    Compute compute{PreparedOperator(backend, std::move(task.launches)), std::move(task.inputs),
                    task.output_info, task.node};
    computed_in_[task.output] = fill(backend, task.output, std::move(compute));
  }

  /// The slot where a task's result was computed, which is then kept to the end.
  int keep(int storage) {
    const int slot = computed_in_[storage];
    last_reader_[slot] = kNoSlot;
    return slot;
  }

  void release_after_last_use() {
    for (int slot = 0; slot < std::ssize(last_reader_); ++slot) {
      if (last_reader_[slot] != kNoSlot) steps_[last_reader_[slot]].released.push_back(slot);
    }
  }

 private:
  static int side_of(const BackendPtr& backend) { return backend->is_host() ? 0 : 1; }

  int slot_on(const BackendPtr& backend, int storage) {
    if (const int slot = slots_[storage][side_of(backend)]; slot != kNoSlot) return slot;
    const Storage& source = storages_[storage];
    if (source.input >= 0) return fill(backend, storage, Feed{source.input});
    if (source.constant) {
      return fill(backend, storage,
                  backend->is_host() ? source.constant
                                     : weights_.copy_of(source.constant, *targets_.cpu, *backend));
    }
    const int from = slots_[storage][1 - side_of(backend)];
    last_reader_[from] = static_cast<int>(steps_.size());
    return fill(backend, storage, Move{from});
  }

  int fill(const BackendPtr& backend, int storage, decltype(Step::action) action) {
    steps_.push_back({std::move(action), {backend, storages_[storage].bytes}});
    last_reader_.push_back(kNoSlot);
    return slots_[storage][side_of(backend)] = static_cast<int>(steps_.size()) - 1;
  }

  std::vector<Step>& steps_;
  const std::vector<Storage>& storages_;
  const Targets& targets_;
  DeviceWeights& weights_;
  std::vector<std::array<int, 2>> slots_;  // Of each storage: on the host, and on the GPU.
  std::vector<int> computed_in_;           // Of each storage: the slot that its task fills.
  std::vector<int> last_reader_;           // Of each slot.
};

Plan::Plan(const GraphState& graph, Schedule schedule, const Targets& targets,
           DeviceWeights& weights)
    : graph_(graph), device_(targets.device) {
  Builder builder(steps_, schedule.storages, targets, weights);
  for (Task& task : schedule.tasks) {
    const int node = task.node;
    in_context([&] { return describe_task(graph, node); }, [&] { builder.add(std::move(task)); });
  }
  for (const auto& [storage, view] : schedule.outputs) {
    outputs_.push_back({builder.keep(storage), view});
  }
  builder.release_after_last_use();
}

std::vector<Tensor> Plan::run(std::span<const Tensor> inputs) const {
  std::vector<BufferPtr> buffers;
  buffers.reserve(steps_.size());
  for (const Step& step : steps_) {
    buffers.push_back(perform(step, inputs, buffers));
    for (const int slot : step.released) buffers[slot].reset();
  }
  device_->flush();
  std::vector<Tensor> outputs;
  outputs.reserve(outputs_.size());
  for (const auto& [slot, view] : outputs_) {
    outputs.push_back(Internal::tensor({view, steps_[slot].slot.backend, buffers[slot]}));
  }
  return outputs;
}

BufferPtr Plan::perform(const Step& step, std::span<const Tensor> inputs,
                        std::span<const BufferPtr> buffers) const {
  const auto& [backend, bytes] = step.slot;
  if (const auto* constant = std::get_if<BufferPtr>(&step.action)) return *constant;
  if (const auto* feed = std::get_if<Feed>(&step.action)) {
    return dense_buffer(inputs[feed->input], backend);
  }
  if (const auto* move = std::get_if<Move>(&step.action)) {
    return copy_across(*steps_[move->from].slot.backend, buffers[move->from], 0, bytes, *backend);
  }
  const auto& compute = std::get<Compute>(step.action);
  std::vector<BufferPtr> operands;
  operands.reserve(compute.inputs.size());
  for (const int slot : compute.inputs) operands.push_back(buffers[slot]);
  const auto allocate_and_run = [&] {
    BufferPtr output = allocate_elements(compute.output, *step.slot.backend);
    compute.prepared.run(operands, output);
    return output;
  };
  return in_context([&] { return describe_task(graph_, compute.node); }, allocate_and_run);
}

}  // namespace tercet
