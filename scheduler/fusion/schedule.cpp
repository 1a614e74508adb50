#include "scheduler/fusion/schedule.hpp"

#include <algorithm>
#include <unordered_set>

#include "core/tensor/handles.hpp"
#include "scheduler/fusion/chain.hpp"
#include "scheduler/fusion/grouping.hpp"
#include "scheduler/prepared_operator.hpp"

namespace tercet {
namespace {

// Past this many instructions, the values in flight outgrow a CPU's L1 and a GPU's registers.
constexpr std::size_t kLongestChain = 64;

// An expression knows a narrow type only as bytes.
constexpr TypeSet kUnfusedTypes = kNarrowTypes | TypeSet{DataType::String};

bool packs_constants(const Operator& op) {
  return std::visit(
      []<class Op>(const Op&) {
        return OneOf<Op, MatMul, Convolution, BlockedConvolution, IntegerMatMul, IntegerConvolution,
                     Recurrence, BlockQuantizedMatMul>;
      },
      op);
}

// A part of a constant that varies with the extents is not worth packing. Of the factors, no kernel
// needs to know more.
std::optional<ConstantFacts> facts_of_input(bool is_factor, const SymbolicView& view,
                                            const Storage& storage) {
  const std::optional<View> part = storage.constant ? fixed_part_of(view) : std::nullopt;
  if (!part) return std::nullopt;
  return is_factor ? ConstantFacts() : facts_of(*storage.constant, *part);
}

class ScheduleBuilder {
 public:
  ScheduleBuilder(const Program& program, const FusionRules& rules,
                  std::span<const SymbolicView> inputs)
      : program_(program),
        rules_(rules),
        inputs_(inputs),
        values_(program.values.size()),
        readers_left_(values_.size()) {}

  Schedule build() {
    const std::vector<Materialization> materializations = decide_materialization(program_);
    for (const int value : program_.outputs) ++readers_left_[value];
    for (std::size_t value = 0; value < materializations.size(); ++value) {
      if (materializations[value] == Materialization::Dead) continue;
      for (const int operand : operands_of(value)) ++readers_left_[operand];
    }
    for (int value = 0; value < std::ssize(materializations); ++value) {
      if (materializations[value] == Materialization::Dead) continue;
      values_[value] = evaluate(value);
      if (materializations[value] == Materialization::Stored) store(value);
      for (const int operand : operands_of(value)) {
        if (--readers_left_[operand] == 0) values_[operand] = {};
      }
    }
    for (const int value : program_.outputs) schedule_.outputs.push_back(as_output(value));
    return std::move(schedule_);
  }

 private:
  std::span<const int> operands_of(std::size_t value) const {
    const Operation* call = program_.writer_of(value);
    return call != nullptr ? call->operands : std::span<const int>();
  }

  StoredValue add_source(const Value& value) {
    if (const auto* constant = std::get_if<Tensor>(&value.source)) {
      const TensorState& state = Internal::state(*constant);
      return add_storage({.bytes = state.buffer->size(), .constant = state.buffer},
                         symbolic(state.view));
    }
    SymbolicView view = SymbolicView::dense(value.info);
    if (const auto* derived = std::get_if<Value::PerShape>(&value.source))
      return add_storage({.bytes = byte_size(value.info), .per_shape = derived->number}, view);
    const int number = std::get<Value::Input>(value.source).number;
    if (number < std::ssize(inputs_)) view = inputs_[number];
    return add_storage({reach_of(view) * size_of(view.type), number}, view);
  }

  Chain evaluate(int value) {
    const SymbolicInfo& info = program_.values[value].info;
    if (program_.writer_of(value) == nullptr) return Chain(add_source(program_.values[value]));
    const Operation& call = *program_.writer_of(value);
    // Whatever is broadcast would be computed over and over.
    for (const int operand : call.operands) {
      if (program_.values[operand].info.shape.example().product() < info.shape.example().product())
        store(operand);
    }
    std::optional<Chain> fused = try_to_fuse(call, info);
    if (!fused) {
      for (const int operand : call.operands) store(operand);
      fused = try_to_fuse(call, info);
    }
    return fused ? *std::move(fused) : Chain(add_alone(call, info));
  }

  std::optional<Chain> try_to_fuse(const Operation& call, const SymbolicInfo& result) {
    const Chain& first = values_[call.operands[0]];
    const bool is_pinned = rules_.pins.contains(call.node);
    if (is_view_operator(call.op())) {
      const bool is_free =
          first.stored() != nullptr || (!is_pinned && first.node_count() < kLongestChain);
      return is_free ? first.viewed(call, result.shape) : std::nullopt;
    }
    if (is_pinned) return std::nullopt;
    if (is_elementwise(call.op())) return extend_chain(call, result);
    if (is_reduction(call.op()) && first.stored() == nullptr) return reduce_chain(call, result);
    return std::nullopt;
  }

  std::optional<Chain> extend_chain(const Operation& call, const SymbolicInfo& result) {
    if (kUnfusedTypes.contains(result.type)) return std::nullopt;
    std::vector<const Chain*> operands;
    for (const int operand : call.operands) {
      if (kUnfusedTypes.contains(values_[operand].info().type)) return std::nullopt;
      operands.push_back(&values_[operand]);
    }
    Chain chain = Chain::of(call, result, operands, schedule_.storages);
    if (std::max(chain.length(), chain.node_count()) > kLongestChain ||
        holds_too_much(chain, operands))
      return std::nullopt;
    if (rules_.device.is_host()) return chain;  // It runs every map of numbers.
    const Task task = lowered(chain.as_task());
    if (!task.launches.empty() && !allows(task, call, result)) return std::nullopt;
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

  bool allows(const Task& fused, const Operation& call, const SymbolicInfo& result) {
    const bool is_allowed =
        rules_.allow(fused.launches[0].spec, [&] { return is_only_for_cpu(call, result); });
    schedule_.depends_on_sizes |= !is_allowed;
    return is_allowed;
  }

  // Whether the device can run neither the call by itself nor any chain that it reads.
  bool is_only_for_cpu(const Operation& call, const SymbolicInfo& result) const {
    std::vector<View> views;
    for (const int operand : call.operands) {
      const Chain& chain = values_[operand];
      if (chain.stored() == nullptr &&
          rules_.avoided.support(rules_.device, {}, {},
                                 chain.as_task().computation.launches_at({})))
        return false;
      views.push_back(View::dense(chain.info().example()));
    }
    return !rules_.avoided.support(rules_.device, {}, {},
                                   lower_operator(call.op(), views, View::dense(result.example())));
  }

  std::optional<Chain> reduce_chain(const Operation& call, const SymbolicInfo& result) {
    const Chain& terms = values_[call.operands[0]];
    if (terms.info().shape.product() == 0) return std::nullopt;
    Task task = terms.as_task();
    task.computation.call = {call.symbolic_op(), {SymbolicView::dense(terms.info())}, result};
    task.computation.result = result;
    task = lowered(std::move(task));
    if (!allows(task, call, result)) return std::nullopt;
    task.nodes.push_back(call.node);
    return Chain(add_task(std::move(task)));
  }

  // Computes the value into memory, unless it is there.
  const StoredValue& store(int value) {
    Chain& chain = values_[value];
    if (chain.stored() == nullptr) chain = Chain(add_task(lowered(chain.as_task())));
    return *chain.stored();
  }

  StoredValue add_alone(const Operation& call, const SymbolicInfo& result) {
    Task task{{.result = result}};
    if (call.node != kNoOperation) task.nodes = {call.node};
    std::vector<SymbolicView> views;
    for (const int operand : call.operands) {
      const StoredValue& stored = store(operand);
      views.push_back(stored.view);
      task.inputs.push_back(stored.storage);
    }
    const std::vector<View> examples = ExtentValues()(views);
    task.computation.call = {call.symbolic_op(), std::move(views), result};
    return add_task(lowered(std::move(task)), examples);
  }

  StoredValue add_task(Task task, std::span<const View> operands = {}) {
    const SymbolicInfo& result = task.computation.result;
    const StoredValue output = add_storage({byte_size(result)}, SymbolicView::dense(result));
    const Status support =
        rules_.avoided.support(rules_.device, operands, output.view.example(), task.launches);
    task.output = output.storage;
    task.side = support && !rules_.device.is_host() ? kGpu : kHost;
    task.falls_back = !support;
    task.reason = support.message();
    schedule_.depends_on_sizes |= task.falls_back;
    schedule_.tasks.push_back(std::move(task));
    return output;
  }

  Task lowered(Task task) const {
    lower_task(task, schedule_.storages, rules_);
    return task;
  }

  StoredValue add_storage(Storage storage, const SymbolicView& view) {
    schedule_.storages.push_back(std::move(storage));
    return {static_cast<int>(schedule_.storages.size()) - 1, view};
  }

  // The caller may write to an output, so it must not alias an input, a weight or another output.
  StoredValue as_output(int value) {
    const StoredValue& stored = store(value);
    const Storage& storage = schedule_.storages[stored.storage];
    const SymbolicInfo& info = program_.values[value].info;
    const bool is_whole_result =
        storage.is_result() && stored.view.is_contiguous() && storage.bytes == byte_size(info);
    if (is_whole_result && handed_out_.insert(stored.storage).second)
      return {stored.storage, SymbolicView::dense(info)};
    const Operation* writer = program_.writer_of(value);
    return add_alone(
        {SymbolicOperator(Copy{}), {value}, {}, writer != nullptr ? writer->node : kNoOperation},
        info);
  }

  const Program& program_;
  const FusionRules& rules_;
  std::span<const SymbolicView> inputs_;
  std::vector<Chain> values_;
  std::vector<int> readers_left_;
  std::unordered_set<int> handed_out_;
  Schedule schedule_;
};

}  // namespace

Schedule make_schedule(const Program& program, const FusionRules& rules,
                       std::span<const SymbolicView> inputs) {
  return ScheduleBuilder(program, rules, inputs).build();
}

// These change a product's tiles, so they come before any question of support or fusion.
void lower_task(Task& task, std::span<const Storage> storages, const FusionRules& rules) {
  Computation& computation = task.computation;
  computation.fast_math = rules.fast_math;
  if (std::ranges::any_of(task.nodes, [&](int node) { return rules.wide_nodes.contains(node); }))
    computation.fast_math.half_arithmetic = false;
  if (computation.call && packs_constants(computation.call->op.example())) {
    const bool has_only_factors =
        std::holds_alternative<BlockQuantizedMatMul>(computation.call->op.example());
    for (std::size_t input = computation.constants.size(); input < task.inputs.size(); ++input)
      computation.constants.push_back(facts_of_input(input < 2 || has_only_factors,
                                                     computation.input_view(input),
                                                     storages[task.inputs[input]]));
  }
  task.launches = computation.launches_at({});
}

}  // namespace tercet
