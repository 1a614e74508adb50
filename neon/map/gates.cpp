#include "neon/map/gates.hpp"

#include <bit>
#include <numbers>

namespace tercet::neon {
namespace {

using Instructions = std::span<const Instruction>;

bool is_float_step(const Instruction& step, ElementOp op) {
  return step.op == op && step.type == DataType::Float;
}

// The first operand of `value`, if that is `op` with this number as its second.
std::optional<int> operand_beside(Instructions all, int value, ElementOp op, float number) {
  if (!is_float_step(all[value], op)) return std::nullopt;
  const Instruction& second = all[all[value].operands[1]];
  if (!is_float_step(second, ElementOp::Constant) ||
      second.immediate != std::bit_cast<std::uint32_t>(number))
    return std::nullopt;
  return all[value].operands[0];
}

bool is_sigmoid_of(Instructions all, int gate, int x) {
  return all[gate].op == ElementOp::Sigmoid && all[gate].operands[0] == x;
}

bool is_one_plus_erf_of(Instructions all, int gate, int x) {
  const std::optional<int> erf = operand_beside(all, gate, ElementOp::Add, 1);
  return erf && all[*erf].op == ElementOp::Erf &&
         operand_beside(all, all[*erf].operands[0], ElementOp::Divide,
                        std::numbers::sqrt2_v<float>) == x;
}

// The x of a product of x and its gate, in either order.
std::optional<int> gated_operand(Instructions all, int value,
                                 bool (*is_gate_of)(Instructions, int gate, int x)) {
  if (!is_float_step(all[value], ElementOp::Multiply)) return std::nullopt;
  const auto& factors = all[value].operands;
  for (const int side : {0, 1}) {
    if (is_gate_of(all, factors[side], factors[1 - side])) return factors[1 - side];
  }
  return std::nullopt;
}

}  // namespace

std::optional<Gate> gate_ending_at(const Expression& expression, int index) {
  const Instructions all = expression.instructions();
  if (const std::optional<int> x = gated_operand(all, index, is_sigmoid_of))
    return Gate{silu_function(), *x};
  const std::optional<int> doubled = operand_beside(all, index, ElementOp::Multiply, 0.5F);
  if (!doubled) return std::nullopt;
  const std::optional<int> x = gated_operand(all, *doubled, is_one_plus_erf_of);
  return x ? std::optional(Gate{exported_gelu_function(), *x}) : std::nullopt;
}

}  // namespace tercet::neon
