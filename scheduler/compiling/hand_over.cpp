#include "scheduler/compiling/hand_over.hpp"

#include <algorithm>
#include <set>

#include "scheduler/direct.hpp"

namespace tercet {
namespace {

// The later plans are keyed by a small one's contents, which are quickest to compare if packed.
void hand_over_constant(int value, const Tensor& constant, Stage& stage) {
  const bool is_packed = constant.defined() && !is_weight(constant);
  stage.constants.emplace_back(value, is_packed ? packed_copy(constant) : constant);
}

// The smaller value of which `own` is a view, or else itself.
int behind_broadcast(const Program& program, int own, int value, Stage& stage) {
  std::vector<std::pair<int, SymbolicOperator>> views;
  int base = own;
  for (const Operation* view = program.writer_of(base);
       view != nullptr && is_always_view(view->op()); view = program.writer_of(base)) {
    views.emplace_back(value, view->symbolic_op());
    base = view->operands[0];
  }
  const auto size_of_value = [&](int each) {
    return program.values[each].info.shape.example().product();
  };
  if (size_of_value(base) >= size_of_value(own)) return own;
  stage.views.insert(stage.views.end(), views.rbegin(), views.rend());
  return base;
}

// The results of operations on small tensors that lead up to a read.
std::set<int> arithmetic_before(int read, const Program& program, const GraphState& graph) {
  const auto is_small_value = [&](int value) { return is_small(program.values[value].info); };
  std::set<int> arithmetic;
  for (std::vector<int> pending{read}; !pending.empty();) {
    const int value = pending.back();
    pending.pop_back();
    const Operation* writer = program.writer_of(value);
    if (writer != nullptr && graph.node(writer->node).role != Operation::Role::Counts &&
        is_small_value(value) && std::ranges::all_of(writer->operands, is_small_value) &&
        arithmetic.insert(value).second)
      std::ranges::copy(writer->operands, std::back_inserter(pending));
  }
  return arithmetic;
}

// What the arithmetic reads of the device's work becomes further outputs. They have no values of
// their own, and stand in for the first that the host gives.
void leave_to_host(const std::set<int>& arithmetic, std::vector<int> results, Stage& stage,
                   Program& program) {
  if (results.empty()) return;
  const std::vector<Dependence> dependences = dependences_in(program);
  Program whole = program;
  for (const int value : arithmetic) {
    for (const int operand : program.writer_of(value)->operands) {
      if (arithmetic.contains(operand) || whole.writer_of(operand) == nullptr ||
          dependences[operand] != Dependence::Data)
        continue;
      const auto place = std::ranges::find(program.outputs, operand) - program.outputs.begin();
      whole.values[operand].source =
          Value::Input{static_cast<int>(std::ssize(stage.signature.inputs) + place)};
      if (place < std::ssize(program.outputs)) continue;
      program.outputs.push_back(operand);
      stage.outputs.push_back(stage.from_results.values[0]);
    }
  }
  stage.from_results.program = part_behind(whole, std::move(results));
}

}  // namespace

void hand_over(std::span<const std::pair<int, Tensor>> values, std::optional<int> waiting_read,
               const GraphState& graph, Stage& stage, Program& program) {
  const std::vector<Dependence> dependences = dependences_in(program);
  const std::set<int> arithmetic =
      waiting_read ? arithmetic_before(*waiting_read, program, graph) : std::set<int>();
  std::vector<int> from_extents;
  std::vector<int> from_results;
  for (const auto& [value, tensor] : values) {
    if (!tensor.defined() || !Internal::state(tensor).builder) {
      hand_over_constant(value, tensor, stage);
      continue;
    }
    const int own = behind_broadcast(program, Internal::state(tensor).value, value, stage);
    const auto& source = program.values[own].source;
    if (const auto* constant = std::get_if<Tensor>(&source)) {
      hand_over_constant(value, *constant, stage);
    } else if (const auto* input = std::get_if<Value::Input>(&source)) {
      stage.passed_on.emplace_back(value, input->number);
    } else if (dependences[own] == Dependence::Extents) {
      stage.from_extents.values.push_back(value);
      from_extents.push_back(own);
    } else if (arithmetic.contains(own)) {
      stage.from_results.values.push_back(value);
      from_results.push_back(own);
    } else {
      stage.outputs.push_back(value);
      program.outputs.push_back(own);
    }
  }
  stage.from_extents.program = part_behind(program, std::move(from_extents));
  leave_to_host(arithmetic, std::move(from_results), stage, program);
}

}  // namespace tercet
