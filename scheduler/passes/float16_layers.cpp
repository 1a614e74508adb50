// A CPU sums a float16 convolution in float32. Converting each result there and back would take as
// long as a small layer does, so the values between a model's convolutions stay float32.
#include <algorithm>

#include "core/operators/definition.hpp"
#include "scheduler/passes/passes.hpp"
#include "scheduler/passes/rewriter.hpp"

namespace tercet {
namespace {

// A Cast is the model's own choice, and rounds.
bool may_follow_in_float32(const Operator& op) {
  if (is_elementwise(op))
    return !std::holds_alternative<Cast>(op) && !std::holds_alternative<Dequantize>(op);
  return is_view_operator(op) || std::holds_alternative<Pool>(op) ||
         std::holds_alternative<Concat>(op) || std::holds_alternative<Resize>(op) ||
         std::holds_alternative<Pad>(op) || std::holds_alternative<Reduce>(op);
}

}  // namespace

void widen_float16_layers(Program& program) {
  const auto is_half = [&](int value) {
    return program.values[value].info.type == DataType::Float16;
  };
  const auto is_any_half = [](const Value& value) { return value.info.type == DataType::Float16; };
  if (!has_operation_of<Convolution>(program) || std::ranges::none_of(program.values, is_any_half))
    return;

  Rewriter rewriter(program);
  std::vector<Tensor> wide(program.values.size());
  const auto is_wide = [&](int value) { return wide[value].defined(); };
  program = rewriter.apply([&](int value, const Operation& call) {
    const bool is_layer =
        std::holds_alternative<Convolution>(call.op()) && rewriter.is_precomputed(call.operands[1]);
    const bool follows =
        may_follow_in_float32(call.op()) && std::ranges::any_of(call.operands, is_wide);
    if (!is_half(value) || rewriter.is_precomputed(value) || !(is_layer || follows))
      return Tensor();
    std::vector<Tensor> operands = rewriter.operands_of(call);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const int operand = call.operands[i];
      if (!is_half(operand)) continue;
      operands[i] =
          is_wide(operand) ? wide[operand] : rewriter.record(Cast{DataType::Float}, {operands[i]});
    }
    wide[value] = rewriter.record(call.symbolic_op(), operands);
    return rewriter.record(Cast{DataType::Float16}, {wide[value]});
  });
}

}  // namespace tercet
