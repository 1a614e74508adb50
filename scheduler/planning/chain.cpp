#include "scheduler/planning/chain.hpp"

#include <algorithm>
#include <set>

namespace tercet {
namespace {

// The operator's own lowering says what it computes.
Expression expression_of(const Operator& op, std::span<const Chain* const> operands,
                         DataType result) {
  std::vector<View> scalars;
  scalars.reserve(operands.size());
  for (const Chain* operand : operands) scalars.push_back({operand->info().type});
  return std::get<MapPrimitive>(lower_operator(op, scalars, {result})[0].spec.primitive).expression;
}

}  // namespace

Chain::Chain(const StoredValue& value) : leaves_{value}, shape_(value.view.shape) {
  expression_.input(0, value.view.type);
}

Chain Chain::of(const TapeEntry::Call& call, const TensorInfo& result,
                std::span<const Chain* const> operands, std::span<const Storage> storages) {
  Chain chain;
  chain.shape_ = result.shape;
  chain.nodes_ = {call.node};
  chain.is_computed_ = true;
  std::vector<int> values;
  for (const Chain* operand : operands) {
    std::vector<int> inputs;
    for (StoredValue value : operand->leaves_) {
      value.view = broadcast_operand(call.op, value.view, result.shape);
      inputs.push_back(chain.leaf(value, storages));
    }
    values.push_back(chain.expression_.paste(operand->expression_, inputs));
    chain.nodes_.insert(chain.nodes_.end(), operand->nodes_.begin(), operand->nodes_.end());
  }
  chain.expression_.finish(
      chain.expression_.paste(expression_of(call.op, operands, result.type), values));
  std::sort(chain.nodes_.begin(), chain.nodes_.end());
  chain.nodes_.erase(std::unique(chain.nodes_.begin(), chain.nodes_.end()), chain.nodes_.end());
  return chain;
}

std::optional<Chain> Chain::viewed(const TapeEntry::Call& call, const Dims& shape) const {
  Chain chain = *this;
  chain.shape_ = shape;
  if (is_computed_ && nodes_.back() != call.node) chain.nodes_.push_back(call.node);
  for (StoredValue& value : chain.leaves_) {
    const std::optional<View> view = output_as_view(call.op, value.view);
    if (!view) return std::nullopt;
    value.view = *view;
  }
  return chain;
}

int Chain::large_results(std::span<const Storage> storages) const {
  std::set<int> results;
  for (const StoredValue& value : leaves_) {
    const Storage& storage = storages[value.storage];
    if (storage.input < 0 && !storage.constant && 4 * storage.bytes >= byte_size(info()))
      results.insert(value.storage);
  }
  return static_cast<int>(results.size());
}

Task Chain::as_task() const {
  Task task{.output_info = info(), .nodes = nodes_};
  std::vector<View> views;
  for (const auto& [storage, view] : leaves_) {
    task.inputs.push_back(storage);
    views.push_back(view);
  }
  if (shape_.product() > 0) {
    task.launches.push_back(
        map_launch(expression_, static_cast<int>(length()) - 1, views, View::dense(info())));
  }
  return task;
}

int Chain::leaf(const StoredValue& value, std::span<const Storage> storages) {
  const BufferPtr& constant = storages[value.storage].constant;
  if (const auto bits = constant ? uniform_bits(*constant, value.view) : std::nullopt) {
    Expression literal;
    literal.constant(value.view.type, *bits);
    return expression_.paste(literal, {});
  }
  const auto number = std::find(leaves_.begin(), leaves_.end(), value) - leaves_.begin();
  if (number == std::ssize(leaves_)) {
    leaves_.push_back(value);
    return expression_.input(static_cast<int>(number), value.view.type);
  }
  const std::span<const Instruction> all = expression_.instructions();
  const auto is_that_input = [&](const Instruction& each) {
    return each.op == ElementOp::Input && each.immediate == static_cast<std::uint64_t>(number);
  };
  return static_cast<int>(std::find_if(all.begin(), all.end(), is_that_input) - all.begin());
}

}  // namespace tercet
