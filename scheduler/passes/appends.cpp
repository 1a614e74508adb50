#include "scheduler/passes/appends.hpp"

#include <algorithm>
#include <map>

#include "scheduler/passes/rewriter.hpp"

namespace tercet {
namespace {

// Lists of tokens and masks grow too, but copying those costs nothing.
constexpr int kLeastCacheRank = 3;

std::optional<Append> append_at(const Program& program, int output, const Signature& signature,
                                const GraphState& graph) {
  const Operation* call = program.writer_of(program.outputs[output]);
  const auto* concat = call != nullptr ? std::get_if<Concat>(&call->op()) : nullptr;
  const auto* input = concat != nullptr
                          ? std::get_if<Value::Input>(&program.values[call->operands[0]].source)
                          : nullptr;
  if (input == nullptr) return std::nullopt;
  const auto& [value, view, outer_axis] = signature.inputs[input->number];
  if (!std::holds_alternative<Value::Input>(graph.program.values[value].source) ||
      view.rank() < kLeastCacheRank || view.type == DataType::String)
    return std::nullopt;
  const int axis = concat->axis < 0 ? concat->axis + view.rank() : concat->axis;
  const Shape& result = program.values[program.outputs[output]].info.shape;
  const bool is_in_order =
      outer_axis == axis || (outer_axis == 0 && is_same(result.slice(0, axis).product(), 1));
  return Append{input->number, output, axis, is_in_order};
}

}  // namespace

std::vector<Append> arrange_appends(Program& program, const Signature& signature,
                                    const GraphState& graph) {
  std::vector<Append> appends;
  std::map<int, int> axes_in_order;  // By value.
  for (int output = 0; output < std::ssize(program.outputs); ++output) {
    const std::optional<Append> append = append_at(program, output, signature, graph);
    if (!append) continue;
    appends.push_back(*append);
    if (append->is_in_order) axes_in_order.emplace(program.outputs[output], append->axis);
  }
  if (axes_in_order.empty()) return appends;

  Rewriter rewriter(program);
  program = rewriter.apply([&](int value, const Operation& call) {
    const auto found = axes_in_order.find(value);
    if (found == axes_in_order.end()) return Tensor();
    std::vector<Tensor> parts = rewriter.operands_of(call);
    const int rank = parts[0].rank();
    for (Tensor& part : parts)
      part = rewriter.record(Transpose{axis_to_front(found->second, rank)}, {part});
    return rewriter.record(Transpose{front_to_axis(found->second, rank)},
                           {rewriter.record(Concat{0}, parts)});
  });
  for (const Append& append : appends) {
    int& output = program.outputs[append.output];
    if (append.is_in_order) output = program.writer_of(output)->operands[0];
  }
  return appends;
}

}  // namespace tercet
