// Reductions and elementwise chains still compute in float32, with the casts fused into them, and
// only what reaches memory is narrowed. With half arithmetic, the cheapest maps stay in float16.
#include <algorithm>
#include <array>

#include "core/operators/definition.hpp"
#include "scheduler/fusion/grouping.hpp"
#include "scheduler/passes/magnitudes.hpp"
#include "scheduler/passes/passes.hpp"
#include "scheduler/passes/rewriter.hpp"

namespace tercet {
namespace {

bool is_product(const Operator& op) {
  return std::holds_alternative<MatMul>(op) || std::holds_alternative<Convolution>(op);
}

// Whether a lost last digit, or an underflow, in operand `position` can change the result wholly.
bool magnifies_errors(const Value& value, const Operation& call, std::size_t position) {
  if (std::holds_alternative<Cast>(call.op()))
    return (kIntegers | kNarrowTypes).contains(value.info.type);
  if (std::holds_alternative<Quantize>(call.op()) || std::holds_alternative<CastBits>(call.op()))
    return true;
  if (const auto* binary = std::get_if<Binary>(&call.op())) {
    return binary->op == BinaryOp::DivideRounded || binary->op == BinaryOp::Fmod ||
           binary->op == BinaryOp::Modulo || (binary->op == BinaryOp::Divide && position == 1);
  }
  const auto* unary = std::get_if<Unary>(&call.op());
  using enum UnaryOp;
  constexpr std::array kMagnifiers{Log, Recip, Floor, Ceil, Round, Sin, Cos, Tan};
  return unary != nullptr && std::ranges::count(kMagnifiers, unary->op) > 0;
}

// Such operands, and what they come from, back to the last reduction or the last product but one.
// An angle is often the product of positions and frequencies, whose digits count as its own do.
std::vector<bool> delicate_values(const Program& program) {
  std::vector<int> products_left(program.values.size());
  std::vector<bool> is_delicate(program.values.size());
  for (std::size_t value = is_delicate.size(); value-- > 0;) {
    const Operation* call = program.writer_of(value);
    const int left = products_left[value] - (call != nullptr && is_product(call->op()) ? 1 : 0);
    is_delicate[value] = left > 0;
    if (call == nullptr || is_reduction(call->op())) continue;
    for (std::size_t i = 0; i < call->operands.size(); ++i) {
      int& operand = products_left[call->operands[i]];
      operand = std::max(operand, magnifies_errors(program.values[value], *call, i) ? 2 : left);
    }
  }
  return is_delicate;
}

bool is_cheap_in_half(const Operator& op) {
  if (const auto* activation = std::get_if<Activation>(&op))
    return activation->op == ActivationOp::Relu || activation->op == ActivationOp::Sigmoid;
  using enum BinaryOp;
  constexpr std::array kCheap{Add, Subtract, Multiply, Minimum, Maximum};
  const auto* binary = std::get_if<Binary>(&op);
  return binary != nullptr && std::ranges::count(kCheap, binary->op) > 0;
}

// These round each partial result to their type, or take no float16 at all.
bool accumulates_in_place(const Operator& op) {
  if (const auto* scatter = std::get_if<ScatterElements>(&op))
    return scatter->op != ScatterOp::Replace;
  if (const auto* scatter = std::get_if<ScatterNd>(&op)) return scatter->op != ScatterOp::Replace;
  return std::visit(
      []<class Op>(const Op&) {
        return OneOf<Op, SegmentReduce, SegmentMatMul, SegmentIds, Recurrence, Attention,
                     BlockQuantizedMatMul>;
      },
      op);
}

class Narrowing {
 public:
  Narrowing(const Program& program, const NarrowingRules& rules, const BackendPtr& cpu)
      : program_(program),
        has_half_arithmetic_(rules.has_half_arithmetic),
        rewriter_(program),
        magnitudes_(estimate_magnitudes(program, rules, cpu)),
        is_delicate_(delicate_values(program)),
        materializations_(decide_materialization(program)),
        is_output_(materializations_.size()),
        halves_(materializations_.size()) {
    for (const int output : program.outputs) is_output_[output] = true;
  }

  Program apply() {
    return rewriter_.apply([&](int value, const Operation& call) {
      if (!fits(value) || is_delicate_[value] || rewriter_.is_precomputed(value)) return Tensor();
      // A cache would be narrowed and widened again, whole, in every run.
      if (is_output_[value] && std::holds_alternative<Concat>(call.op())) return Tensor();
      if (runs_on_halves(call)) {
        halves_[value] = rewriter_.record(call.symbolic_op(), narrowed_operands(call));
      } else if (is_elementwise(call.op()) && materializations_[value] == Materialization::Stored &&
                 !is_output_[value]) {
        halves_[value] =
            narrowed(rewriter_.record(call.symbolic_op(), rewriter_.operands_of(call)));
      } else {
        return Tensor();
      }
      return rewriter_.record(Cast{DataType::Float}, {halves_[value]});
    });
  }

 private:
  bool is_float(int value) const { return program_.values[value].info.type == DataType::Float; }
  bool fits(int value) const {
    return is_float(value) && magnitudes_[value] == Magnitude::Ordinary;
  }

  // A product repays narrowing its operands. Other operators follow theirs.
  bool runs_on_halves(const Operation& call) const {
    const std::vector<int>& operands = call.operands;
    const auto is_ready = [&](int each) {
      return halves_[each].defined() || rewriter_.is_precomputed(each);
    };
    const bool is_cheap = has_half_arithmetic_ && is_cheap_in_half(call.op()) &&
                          std::ranges::all_of(operands, is_ready);
    if ((is_elementwise(call.op()) && !is_cheap) || is_reduction(call.op())) return false;
    if (accumulates_in_place(call.op())) return false;
    if (std::any_of(operands.begin(), operands.end(),
                    [&](int each) { return is_float(each) && !fits(each); }))
      return false;
    if (is_product(call.op())) return true;
    if (std::holds_alternative<Gather>(call.op()) && rewriter_.is_precomputed(operands[0]))
      return true;
    return std::any_of(operands.begin(), operands.end(),
                       [&](int each) { return halves_[each].defined(); });
  }

  Tensor narrowed(const Tensor& x) { return rewriter_.record(Cast{DataType::Float16}, {x}); }

  std::vector<Tensor> narrowed_operands(const Operation& call) {
    std::vector<Tensor> operands = rewriter_.operands_of(call);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const int value = call.operands[i];
      if (is_float(value))
        operands[i] = halves_[value].defined() ? halves_[value] : narrowed(operands[i]);
    }
    return operands;
  }

  const Program& program_;
  bool has_half_arithmetic_;
  Rewriter rewriter_;
  std::vector<Magnitude> magnitudes_;
  std::vector<bool> is_delicate_;
  std::vector<Materialization> materializations_;
  std::vector<bool> is_output_;
  std::vector<Tensor> halves_;  // For the values that are stored as float16.
};

}  // namespace

void store_in_float16(Program& program, const NarrowingRules& rules, const BackendPtr& cpu) {
  program = Narrowing(program, rules, cpu).apply();
}

}  // namespace tercet
