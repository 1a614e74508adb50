#include "scheduler/rewriting/derived_weights.hpp"

#include <algorithm>

#include "scheduler/direct.hpp"
#include "scheduler/rewriting/rewriter.hpp"

namespace tercet {
namespace {

using Call = TapeEntry::Call;

// The constant calls whose results some kernel reads, directly or through views, and those that
// several others read, so that none is computed twice.
std::vector<int> entries_to_fold(const Program& program) {
  enum class Use : std::uint8_t { None, ByConstants, AtRunTime };
  const std::vector<bool> is_constant = constant_entries(program);
  std::vector<Use> uses(is_constant.size(), Use::None);
  for (const int output : program.outputs) uses[output] = Use::AtRunTime;
  std::vector<int> constant_readers(uses.size());
  std::vector<int> entries;
  for (int entry = static_cast<int>(uses.size()) - 1; entry >= 0; --entry) {
    const Call* call = program.call_at(entry);
    if (call == nullptr || uses[entry] == Use::None) continue;
    const bool is_computed_now = is_constant[entry] && !is_always_view(call->op);
    if ((is_computed_now && uses[entry] == Use::AtRunTime) || constant_readers[entry] > 1)
      entries.push_back(entry);
    for (const int operand : call->operands) {
      constant_readers[operand] += is_constant[entry] ? 1 : 0;
      uses[operand] = std::max(uses[operand], is_computed_now ? Use::ByConstants : uses[entry]);
    }
  }
  return {entries.rbegin(), entries.rend()};
}

// A small constant may have been made anew for this plan, so its values are compared.
bool same_constant(const Tensor& a, const Tensor& b) {
  const TensorState& first = Internal::state(a);
  const TensorState& second = Internal::state(b);
  if (first.buffer == second.buffer && first.view == second.view) return true;
  return !is_weight(a) && !is_weight(b) && same_contents(packed_copy(a), packed_copy(b));
}

bool same_step(const TapeEntry& a, const TapeEntry& b) {
  if (a.info != b.info || a.source.index() != b.source.index()) return false;
  const auto* call = std::get_if<Call>(&a.source);
  if (call == nullptr) return same_constant(std::get<Tensor>(a.source), std::get<Tensor>(b.source));
  const auto& other = std::get<Call>(b.source);
  return call->op == other.op && call->operands == other.operands;
}

const Buffer* first_weight(std::span<const TapeEntry> recipe) {
  for (const TapeEntry& step : recipe) {
    const auto* constant = std::get_if<Tensor>(&step.source);
    if (constant != nullptr && is_weight(*constant)) return Internal::state(*constant).buffer.get();
  }
  return nullptr;
}

// Such as of positions' embeddings. The plan for another shape will look into the same table.
bool has_lookup(std::span<const TapeEntry> recipe) {
  return std::ranges::any_of(recipe, [](const TapeEntry& step) {
    const auto* call = std::get_if<Call>(&step.source);
    return call != nullptr && std::holds_alternative<Gather>(call->op);
  });
}

Tensor cook(std::span<const TapeEntry> recipe, const BackendPtr& cpu) {
  return HostValues({}, cpu).value_of(recipe, static_cast<int>(recipe.size()) - 1);
}

}  // namespace

void DerivedWeights::fold(Program& program, const BackendPtr& cpu) {
  std::erase_if(results_, [](const auto& known) { return known.second.buffer.expired(); });
  for (const int entry : entries_to_fold(program)) {
    program.entries[entry].source = result_of(part_behind(program, {entry}).entries, cpu);
  }
}

Tensor DerivedWeights::result_of(Recipe recipe, const BackendPtr& cpu) {
  const Buffer* weight = first_weight(recipe);
  if (weight == nullptr) return cook(recipe, cpu);
  for (auto [known, end] = results_.equal_range(weight); known != end; ++known) {
    const auto& [steps, view, held] = known->second;
    if (!std::equal(steps.begin(), steps.end(), recipe.begin(), recipe.end(), same_step)) continue;
    if (BufferPtr buffer = held.lock()) return Internal::tensor({view, cpu, std::move(buffer)});
  }
  Tensor result = cook(recipe, cpu);
  const TensorState& state = Internal::state(result);
  // A mere view is not worth keeping, and its recipe would hold its buffer for good.
  const bool is_view = std::any_of(recipe.begin(), recipe.end(), [&](const TapeEntry& step) {
    const auto* constant = std::get_if<Tensor>(&step.source);
    return constant != nullptr && Internal::state(*constant).buffer == state.buffer;
  });
  if (is_view) return result;
  if (!has_lookup(recipe)) {
    for (const TapeEntry& step : recipe) {
      if (const auto* constant = std::get_if<Tensor>(&step.source))
        Internal::state(*constant).buffer->set_aside();
    }
  }
  results_.emplace(weight, Result{std::move(recipe), state.view, state.buffer});
  return result;
}

}  // namespace tercet
