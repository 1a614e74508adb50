#include "scheduler/planning/schedule.hpp"

#include <algorithm>
#include <cstring>
#include <unordered_set>

#include "scheduler/planning/chain.hpp"
#include "scheduler/planning/grouping.hpp"
#include "scheduler/prepared_operator.hpp"

namespace tercet {
namespace {

// Past this many instructions, the values in flight outgrow a CPU's L1 and a GPU's registers.
constexpr std::size_t kLongestChain = 64;

using Call = TapeEntry::Call;

class ScheduleBuilder {
 public:
  ScheduleBuilder(const Program& program, const FusionRules& rules, std::span<const View> inputs)
      : program_(program),
        rules_(rules),
        inputs_(inputs),
        values_(program.entries.size()),
        readers_left_(values_.size()) {}

  Schedule build() {
    const std::vector<Fate> fates = decide_fates(program_);
    for (const int entry : program_.outputs) ++readers_left_[entry];
    for (std::size_t entry = 0; entry < fates.size(); ++entry) {
      if (fates[entry] == Fate::Dead) continue;
      for (const int operand : operands_of(entry)) ++readers_left_[operand];
    }
    for (int entry = 0; entry < std::ssize(fates); ++entry) {
      if (fates[entry] == Fate::Dead) continue;
      values_[entry] = evaluate(program_.entries[entry]);
      if (fates[entry] == Fate::Stored) store(entry);
      for (const int operand : operands_of(entry)) {
        if (--readers_left_[operand] == 0) values_[operand] = {};
      }
    }
    for (const int entry : program_.outputs) schedule_.outputs.push_back(as_output(entry));
    return std::move(schedule_);
  }

 private:
  std::span<const int> operands_of(std::size_t entry) const {
    const Call* call = program_.call_at(entry);
    return call != nullptr ? call->operands : std::span<const int>();
  }

  Chain evaluate(const TapeEntry& entry) {
    if (const auto* input = std::get_if<TapeEntry::Input>(&entry.source)) {
      const View view =
          input->number < std::ssize(inputs_) ? inputs_[input->number] : View::dense(entry.info);
      return Chain(add_storage({footprint(view).end * size_of(view.type), input->number}, view));
    }
    if (const auto* constant = std::get_if<Tensor>(&entry.source)) {
      const TensorState& state = Internal::state(*constant);
      return Chain(
          add_storage({.bytes = state.buffer->size(), .constant = state.buffer}, state.view));
    }
    const auto& call = std::get<Call>(entry.source);
    // Whatever is broadcast would be computed over and over.
    for (const int operand : call.operands) {
      if (program_.entries[operand].info.shape.product() < entry.info.shape.product())
        store(operand);
    }
    std::optional<Chain> fused = try_to_fuse(call, entry.info);
    if (!fused) {
      for (const int operand : call.operands) store(operand);
      fused = try_to_fuse(call, entry.info);
    }
    return fused ? *std::move(fused) : Chain(add_alone(call, entry.info));
  }

  std::optional<Chain> try_to_fuse(const Call& call, const TensorInfo& result) {
    const Chain& first = values_[call.operands[0]];
    const bool is_pinned = rules_.pins.contains(call.node);
    if (is_view_operator(call.op)) {
      const bool is_free =
          first.stored() != nullptr || (!is_pinned && first.node_count() < kLongestChain);
      return is_free ? first.viewed(call, result.shape) : std::nullopt;
    }
    if (is_pinned) return std::nullopt;
    if (is_elementwise(call.op)) return extend_chain(call, result);
    if (is_reduction(call.op) && first.stored() == nullptr) return reduce_chain(call, result);
    return std::nullopt;
  }

  std::optional<Chain> extend_chain(const Call& call, const TensorInfo& result) {
    if (result.type == DataType::String) return std::nullopt;
    std::vector<const Chain*> operands;
    for (const int operand : call.operands) {
      if (values_[operand].info().type == DataType::String) return std::nullopt;
      operands.push_back(&values_[operand]);
    }
    Chain chain = Chain::of(call, result, operands, schedule_.storages);
    if (std::max(chain.length(), chain.node_count()) > kLongestChain ||
        holds_too_much(chain, operands))
      return std::nullopt;
    if (rules_.device.is_host()) return chain;  // It runs every map of numbers.
    Task task = chain.as_task();
    annotate(task);
    if (!task.launches.empty() &&
        !rules_.allow(task.launches[0].spec, [&] { return is_only_for_cpu(call, result); }))
      return std::nullopt;
    return chain;
  }

  // A deferred chain keeps all that it reads alive, so a long sum of branches must not wait for
  // all.
  bool holds_too_much(const Chain& chain, std::span<const Chain* const> operands) const {
    constexpr int kMostHeld = 2;
    int held_already = 0;
    for (const Chain* operand : operands) {
      if (operand->stored() == nullptr)
        held_already =
            std::max({held_already, kMostHeld, operand->large_results(schedule_.storages)});
    }
    return held_already > 0 && chain.large_results(schedule_.storages) > held_already;
  }

  // Whether the device can run neither the call by itself nor any chain that it reads.
  bool is_only_for_cpu(const Call& call, const TensorInfo& result) const {
    std::vector<View> views;
    for (const int operand : call.operands) {
      const Chain& value = values_[operand];
      if (value.stored() == nullptr &&
          rules_.avoided.support(rules_.device, {}, {}, value.as_task().launches))
        return false;
      views.push_back(View::dense(value.info()));
    }
    return !rules_.avoided.support(rules_.device, {}, {},
                                   lower_operator(call.op, views, View::dense(result)));
  }

  std::optional<Chain> reduce_chain(const Call& call, const TensorInfo& result) {
    const Chain& terms = values_[call.operands[0]];
    Task task = terms.as_task();
    const View unstored = View::dense(terms.info());
    Launches reduction = lower_operator(call.op, {&unstored, 1}, View::dense(result));
    if (task.launches.empty() || reduction.empty()) return std::nullopt;

    KernelSpec& spec = task.launches[0].spec;
    reduction[0].spec.load = as_fused_map(std::move(spec));
    spec = std::move(reduction[0].spec);
    annotate(task);
    if (!rules_.allow(spec, [&] { return is_only_for_cpu(call, result); })) return std::nullopt;
    task.output_info = result;
    task.nodes.push_back(call.node);
    return Chain(add_task(std::move(task), {}));
  }

  // Computes the entry into memory, unless it is there.
  const StoredValue& store(int entry) {
    Chain& value = values_[entry];
    if (value.stored() == nullptr) value = Chain(add_task(value.as_task(), {}));
    return *value.stored();
  }

  StoredValue add_alone(const Call& call, const TensorInfo& result) {
    Task task{.output_info = result};
    if (call.node >= 0) task.nodes = {call.node};
    std::vector<View> views;
    for (const int operand : call.operands) {
      const StoredValue& value = store(operand);
      views.push_back(value.view);
      task.inputs.push_back(value.storage);
    }
    task.launches = lower_operator(call.op, views, View::dense(result));
    return add_task(std::move(task), views);
  }

  StoredValue add_task(Task task, std::span<const View> operands) {
    const StoredValue output =
        add_storage({byte_size(task.output_info)}, View::dense(task.output_info));
    annotate(task);
    const Status support =
        rules_.avoided.support(rules_.device, operands, output.view, task.launches);
    task.output = output.storage;
    task.side = support && !rules_.device.is_host() ? kGpu : kHost;
    task.falls_back = !support;
    task.reason = support.message();
    schedule_.tasks.push_back(std::move(task));
    return output;
  }

  // This changes a product's tiles, so it comes before any question of support or fusion.
  void annotate(Task& task) const {
    const auto is_wide = [this](int node) { return rules_.wide_nodes.contains(node); };
    for (auto& [spec, sources] : task.launches) {
      spec.fast_math = rules_.fast_math;
      if (std::ranges::any_of(task.nodes, is_wide)) spec.fast_math.half_arithmetic = false;
      if (!is_product(spec.primitive) &&
          !std::holds_alternative<RecurrencePrimitive>(spec.primitive))
        continue;
      for (const int source : sources)
        spec.constants.push_back(schedule_.storages[task.inputs[source]].constant);
    }
  }

  StoredValue add_storage(Storage storage, const View& view) {
    schedule_.storages.push_back(std::move(storage));
    return {static_cast<int>(schedule_.storages.size()) - 1, view};
  }

  // The caller may write to an output, so it must not alias an input, a weight or another output.
  StoredValue as_output(int entry) {
    const StoredValue& value = store(entry);
    const Storage& storage = schedule_.storages[value.storage];
    const TensorInfo& info = program_.entries[entry].info;
    const bool is_whole_result = storage.input < 0 && !storage.constant &&
                                 value.view.is_contiguous() && storage.bytes == byte_size(info);
    if (is_whole_result && handed_out_.insert(value.storage).second) {
      return {value.storage, View::dense(info)};
    }
    const Call* call = program_.call_at(entry);
    return add_alone({Copy{}, {entry}, call != nullptr ? call->node : -1}, info);
  }

  const Program& program_;
  const FusionRules& rules_;
  std::span<const View> inputs_;
  std::vector<Chain> values_;
  std::vector<int> readers_left_;
  std::unordered_set<int> handed_out_;
  Schedule schedule_;
};

}  // namespace

Schedule make_schedule(const Program& program, const FusionRules& rules,
                       std::span<const View> inputs) {
  return ScheduleBuilder(program, rules, inputs).build();
}

FusedMap as_fused_map(KernelSpec map) {
  return {std::move(std::get<MapPrimitive>(map.primitive).expression), map.output.shape,
          std::move(map.inputs)};
}

std::optional<std::uint64_t> uniform_bits(const Buffer& buffer, const View& view) {
  if (!kVectorTypes.contains(view.type) || footprint(view).size() != 1) return std::nullopt;
  std::uint64_t bits = 0;
  std::memcpy(&bits, buffer.host_data() + view.offset * size_of(view.type), size_of(view.type));
  return view.type == DataType::Bool ? std::min<std::uint64_t>(bits, 1) : bits;
}

}  // namespace tercet
