#include "scheduler/fusion/chain.hpp"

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

Chain Chain::of(const Operation& call, const SymbolicInfo& result,
                std::span<const Chain* const> operands, std::span<const Storage> storages) {
  Chain chain;
  chain.shape_ = result.shape;
  chain.nodes_ = {call.node};
  chain.is_computed_ = true;
  std::vector<int> values;
  for (const Chain* operand : operands) {
    std::vector<int> inputs;
    for (StoredValue value : operand->leaves_) {
      value.view = broadcast_operand(call.op(), value.view, result.shape);
      inputs.push_back(chain.leaf(value, storages));
    }
    values.push_back(chain.expression_.paste(operand->expression_, inputs));
    chain.nodes_.insert(chain.nodes_.end(), operand->nodes_.begin(), operand->nodes_.end());
  }
  chain.expression_.finish(
      chain.expression_.paste(expression_of(call.op(), operands, result.type), values));
  std::sort(chain.nodes_.begin(), chain.nodes_.end());
  chain.nodes_.erase(std::unique(chain.nodes_.begin(), chain.nodes_.end()), chain.nodes_.end());
  return chain;
}

std::optional<Chain> Chain::viewed(const Operation& call, const Shape& shape) const {
  Chain chain = *this;
  chain.shape_ = shape;
  if (is_computed_ && nodes_.back() != call.node) chain.nodes_.push_back(call.node);
  for (StoredValue& value : chain.leaves_) {
    const std::optional<SymbolicView> view = output_as_view(call.symbolic_op(), value.view);
    if (!view) return std::nullopt;
    value.view = *view;
  }
  return chain;
}

int Chain::large_results(std::span<const Storage> storages) const {
  constexpr std::int64_t kTinyBytes = 1024;
  std::set<int> results;
  for (const StoredValue& value : leaves_) {
    const Storage& storage = storages[value.storage];
    const bool is_tiny = storage.bytes.is_fixed() && storage.bytes.example() <= kTinyBytes;
    if (storage.is_result() && !is_tiny &&
        4 * storage.bytes.example() >= byte_size(info()).example())
      results.insert(value.storage);
  }
  return static_cast<int>(results.size());
}

Task Chain::as_task() const {
  SymbolicMap map{expression_, shape_, {}};
  std::vector<int> inputs;
  for (const auto& [storage, view] : leaves_) {
    inputs.push_back(storage);
    map.inputs.push_back(view);
  }
  return {.computation = {info(), std::move(map)}, .inputs = std::move(inputs), .nodes = nodes_};
}

int Chain::leaf(const StoredValue& value, std::span<const Storage> storages) {
  const BufferPtr& constant = storages[value.storage].constant;
  const std::optional<View> part = constant ? fixed_part_of(value.view) : std::nullopt;
  if (const auto bits = part ? uniform_bits(*constant, *part) : std::nullopt) {
    Expression literal;
    literal.constant(value.view.type, *bits);
    return expression_.paste(literal, {});
  }
  const auto is_that_leaf = [&](const StoredValue& each) {
    return each.storage == value.storage && is_same(each.view, value.view);
  };
  const auto number = std::ranges::find_if(leaves_, is_that_leaf) - leaves_.begin();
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
