#include "scheduler/passes/derived_weights.hpp"

#include <algorithm>

#include "scheduler/compiling/host_values.hpp"
#include "scheduler/direct.hpp"

namespace tercet {
namespace {

// The constant calls whose results some kernel reads, directly or through views, and those that
// several others read, so that none is computed twice.
std::vector<int> values_to_fold(const Program& program) {
  enum class Use : std::uint8_t { None, ByConstants, AtRunTime };
  std::vector<bool> is_constant;
  for (const Dependence each : dependences_in(program))
    is_constant.push_back(each == Dependence::Nothing);
  std::vector<Use> uses(is_constant.size(), Use::None);
  for (const int output : program.outputs) uses[output] = Use::AtRunTime;
  std::vector<int> constant_readers(uses.size());
  std::vector<int> values;
  for (int value = static_cast<int>(uses.size()) - 1; value >= 0; --value) {
    const Operation* call = program.writer_of(value);
    if (call == nullptr || uses[value] == Use::None) continue;
    const bool is_computed_now = is_constant[value] && !is_always_view(call->op());
    if ((is_computed_now && uses[value] == Use::AtRunTime) || constant_readers[value] > 1)
      values.push_back(value);
    for (const int operand : call->operands) {
      constant_readers[operand] += is_constant[value] ? 1 : 0;
      uses[operand] = std::max(uses[operand], is_computed_now ? Use::ByConstants : uses[value]);
    }
  }
  return {values.rbegin(), values.rend()};
}

// A small constant may have been made anew for this stage, so its values are compared.
bool same_constant(const Tensor& a, const Tensor& b) {
  const TensorState& first = Internal::state(a);
  const TensorState& second = Internal::state(b);
  if (first.buffer == second.buffer && first.view == second.view) return true;
  return !is_weight(a) && !is_weight(b) && same_contents(packed_copy(a), packed_copy(b));
}

bool same_recipe(const Program& a, const Program& b) {
  const auto same_value = [](const Value& x, const Value& y) {
    const auto* constant = std::get_if<Tensor>(&x.source);
    return x.info == y.info && x.source.index() == y.source.index() &&
           (constant == nullptr || same_constant(*constant, std::get<Tensor>(y.source)));
  };
  const auto same_operation = [](const Operation& x, const Operation& y) {
    return x.op() == y.op() && x.operands == y.operands;
  };
  return std::ranges::equal(a.values, b.values, same_value) &&
         std::ranges::equal(a.operations, b.operations, same_operation);
}

const Buffer* first_weight(const Program& recipe) {
  for (const Value& step : recipe.values) {
    const auto* constant = std::get_if<Tensor>(&step.source);
    if (constant != nullptr && is_weight(*constant)) return Internal::state(*constant).buffer.get();
  }
  return nullptr;
}

// Such as of positions' embeddings. Another shape will look into the same table.
bool has_lookup(const Program& recipe) {
  return std::ranges::any_of(recipe.operations, [](const Operation& step) {
    return std::holds_alternative<Gather>(step.op());
  });
}

// A recipe outlives its stage, and so must hold none of that stage's formulas.
Program recipe_for(const Program& program, int value) {
  Program recipe = part_behind(program, {value});
  for (Value& step : recipe.values) step.info.shape = step.info.shape.pinned();
  return recipe;
}

Tensor computed(const Program& recipe, const BackendPtr& cpu) {
  return HostValues({}, cpu).value_of(recipe, recipe.outputs[0]);
}

}  // namespace

void DerivedWeights::fold(Program& program, const BackendPtr& cpu) {
  std::erase_if(results_, [](const auto& known) { return known.second.buffer.expired(); });
  for (const int value : values_to_fold(program)) {
    program.values[value].source = result_of(recipe_for(program, value), cpu);
  }
}

Tensor DerivedWeights::result_of(Recipe recipe, const BackendPtr& cpu) {
  const Buffer* weight = first_weight(recipe);
  if (weight == nullptr) return computed(recipe, cpu);
  for (auto [known, end] = results_.equal_range(weight); known != end; ++known) {
    const auto& [steps, view, held] = known->second;
    if (!same_recipe(steps, recipe)) continue;
    if (BufferPtr buffer = held.lock()) return Internal::tensor({view, cpu, std::move(buffer)});
  }
  Tensor result = computed(recipe, cpu);
  const TensorState& state = Internal::state(result);
  // A mere view is not worth keeping, and its recipe would hold its buffer for good.
  const bool is_view = std::ranges::any_of(recipe.values, [&](const Value& step) {
    const auto* constant = std::get_if<Tensor>(&step.source);
    return constant != nullptr && Internal::state(*constant).buffer == state.buffer;
  });
  if (is_view) return result;
  if (!has_lookup(recipe)) {
    for (const Value& step : recipe.values) {
      if (const auto* constant = std::get_if<Tensor>(&step.source))
        Internal::state(*constant).buffer->set_aside();
    }
  }
  results_.emplace(weight, Result{std::move(recipe), state.view, state.buffer});
  return result;
}

}  // namespace tercet
