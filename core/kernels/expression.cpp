#include "core/kernels/expression.hpp"

#include <algorithm>

namespace tercet {
namespace {

// a - a / b * b, and 0 where b is.
int integer_remainder(Expression& expression, int a, int b) {
  using enum ElementOp;
  const int zero = expression.constant(expression.type_of(a), 0);
  const int multiple = expression.binary(Multiply, expression.binary(Divide, a, b), b);
  const int rest = expression.binary(Subtract, a, multiple);
  return expression.select(expression.binary(Equal, b, zero), zero, rest);
}

// The remainder, moved to b's side of zero.
int modulo(Expression& expression, int a, int b) {
  using enum ElementOp;
  const DataType type = expression.type_of(a);
  const int rest = expression.binary(Fmod, a, b);
  if (kUnsignedIntegers.contains(type)) return rest;
  const int zero = expression.constant(type, 0);
  const int b_is_negative = expression.binary(Less, b, zero);
  const int signs_differ =
      expression.binary(Xor, expression.binary(Less, rest, zero), b_is_negative);
  const int moved = expression.select(signs_differ, expression.binary(Add, rest, b), rest);
  const int zero_like_b =
      kFloats.contains(type)
          ? expression.select(b_is_negative, expression.constant(type, element_bits(type, -0.0)),
                              zero)
          : zero;
  return expression.select(expression.binary(Equal, rest, zero), zero_like_b, moved);
}

// A narrow integer constant that is cast to float32, as a zero point is, becomes a float constant:
// back ends have faster paths for those. Any other instruction stays as it is.
Instruction folded(const Instruction& instruction, std::span<const Instruction> earlier) {
  if (instruction.op != ElementOp::Cast || instruction.type != DataType::Float) return instruction;
  const Instruction& x = earlier[instruction.operands[0]];
  if (x.op != ElementOp::Constant || !kIntegers.contains(x.type) || size_of(x.type) > 2)
    return instruction;
  const std::uint64_t sign_bit =
      kSignedIntegers.contains(x.type) ? std::uint64_t{1} << (8 * size_of(x.type) - 1) : 0;
  const double value = static_cast<double>(x.immediate ^ sign_bit) - static_cast<double>(sign_bit);
  return {ElementOp::Constant, DataType::Float, 0, {}, element_bits(DataType::Float, value)};
}

}  // namespace

int Expression::input(int number, DataType type) {
  return append({ElementOp::Input, type, 0, {}, static_cast<std::uint64_t>(number)});
}

int Expression::constant(DataType type, std::uint64_t bits) {
  return append({ElementOp::Constant, type, 0, {}, bits});
}

int Expression::unary(ElementOp op, int x) {
  using enum ElementOp;
  const DataType type = type_of(x);
  if (op == Relu) return binary(Maximum, x, constant(type, 0));
  if (op == Abs && kUnsignedIntegers.contains(type)) return x;
  if (kIntegers.contains(type)) {
    if (op == Ceil || op == Floor || op == Round) return x;
    if (op == IsInf || op == IsNaN) return constant(DataType::Bool, 0);
  }
  return append({op, row_of(op).result_type(type), 1, {x}});
}

int Expression::binary(ElementOp op, int a, int b) {
  using enum ElementOp;
  const DataType type = type_of(a);
  if (op == Greater) return binary(Less, b, a);
  if (op == GreaterEqual) return binary(LessEqual, b, a);
  if (op == Minimum && type == DataType::Bool) return binary(And, a, b);
  if (op == Maximum && type == DataType::Bool) return binary(Or, a, b);
  if (op == Fmod && kIntegers.contains(type)) return integer_remainder(*this, a, b);
  if (op == Modulo) return modulo(*this, a, b);
  return append({op, row_of(op).result_type(type), 2, {a, b}});
}

int Expression::cast(int x, DataType to) {
  return type_of(x) == to ? x : append({ElementOp::Cast, to, 1, {x}});
}

int Expression::reinterpret(int x, DataType to) {
  return append({ElementOp::Reinterpret, to, 1, {x}});
}

int Expression::select(int condition, int x, int y) {
  return append({ElementOp::Select, type_of(x), 3, {condition, x, y}});
}

int Expression::paste(const Expression& other, std::span<const int> inputs) {
  std::vector<int> pasted;
  pasted.reserve(other.instructions_.size());
  for (Instruction instruction : other.instructions_) {
    if (instruction.op == ElementOp::Input) {
      pasted.push_back(cast(inputs[instruction.immediate], instruction.type));
      continue;
    }
    for (int k = 0; k < instruction.operand_count; ++k)
      instruction.operands[k] = pasted[instruction.operands[k]];
    instruction = folded(instruction, instructions_);
    const auto same = std::find(instructions_.begin(), instructions_.end(), instruction);
    pasted.push_back(same != instructions_.end() ? static_cast<int>(same - instructions_.begin())
                                                 : append(instruction));
  }
  return pasted.back();
}

void Expression::finish(int value) {
  constexpr int kDropped = -1;
  constexpr int kNeeded = 0;
  std::vector<int> renumbered(value + 1, kDropped);
  renumbered[value] = kNeeded;
  for (int index = value; index >= 0; --index) {
    if (renumbered[index] == kDropped) continue;
    const Instruction& user = instructions_[index];
    for (int k = 0; k < user.operand_count; ++k) renumbered[user.operands[k]] = kNeeded;
  }

  int kept = 0;
  for (int index = 0; index <= value; ++index) {
    if (renumbered[index] == kDropped) continue;
    Instruction moved = instructions_[index];
    for (int k = 0; k < moved.operand_count; ++k) moved.operands[k] = renumbered[moved.operands[k]];
    renumbered[index] = kept;
    instructions_[kept++] = moved;
  }
  instructions_.resize(kept);
}

std::string Expression::name() const {
  std::string joined;
  for (const Instruction& instruction : instructions_) {
    if (instruction.operand_count == 0 || instruction.op == ElementOp::Reinterpret) continue;
    if (!joined.empty()) joined += '_';
    joined += instruction.op == ElementOp::Cast     ? "cast"
              : instruction.op == ElementOp::Select ? "select"
                                                    : row_of(instruction.op).name;
  }
  if (!joined.empty()) return joined;
  return instructions_.back().op == ElementOp::Input ? "copy" : "fill";
}

int Expression::append(const Instruction& instruction) {
  instructions_.push_back(instruction);
  return static_cast<int>(instructions_.size()) - 1;
}

}  // namespace tercet
