// Reductions and elementwise chains still compute in float32, with the casts fused into them, and
// only what reaches memory is narrowed. With half arithmetic, the cheapest maps stay in float16.
#include <algorithm>
#include <array>

#include "core/operators/definition.hpp"
#include "scheduler/planning/grouping.hpp"
#include "scheduler/rewriting/magnitudes.hpp"
#include "scheduler/rewriting/passes.hpp"
#include "scheduler/rewriting/rewriter.hpp"

namespace tercet {
namespace {

using Call = TapeEntry::Call;

bool is_product(const Operator& op) {
  return std::holds_alternative<MatMul>(op) || std::holds_alternative<Convolution>(op);
}

// Whether a lost last digit, or an underflow, in operand `position` can change the result wholly.
bool magnifies_errors(const TapeEntry& entry, const Call& call, std::size_t position) {
  if (std::holds_alternative<Cast>(call.op)) return kIntegers.contains(entry.info.type);
  if (std::holds_alternative<Quantize>(call.op)) return true;
  if (const auto* binary = std::get_if<Binary>(&call.op)) {
    return binary->op == BinaryOp::DivideRounded || binary->op == BinaryOp::Fmod ||
           binary->op == BinaryOp::Modulo || (binary->op == BinaryOp::Divide && position == 1);
  }
  const auto* unary = std::get_if<Unary>(&call.op);
  using enum UnaryOp;
  constexpr std::array kMagnifiers{Log, Recip, Floor, Ceil, Round, Sin, Cos, Tan};
  return unary != nullptr && std::ranges::count(kMagnifiers, unary->op) > 0;
}

// Such operands, and what they come from, back to the last reduction or the last product but one.
// An angle is often the product of positions and frequencies, whose digits count as its own do.
std::vector<bool> delicate_entries(const Program& program) {
  std::vector<int> products_left(program.entries.size());
  std::vector<bool> is_delicate(program.entries.size());
  for (std::size_t entry = is_delicate.size(); entry-- > 0;) {
    const Call* call = program.call_at(entry);
    const int left = products_left[entry] - (call != nullptr && is_product(call->op) ? 1 : 0);
    is_delicate[entry] = left > 0;
    if (call == nullptr || is_reduction(call->op)) continue;
    for (std::size_t i = 0; i < call->operands.size(); ++i) {
      int& operand = products_left[call->operands[i]];
      operand = std::max(operand, magnifies_errors(program.entries[entry], *call, i) ? 2 : left);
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
  return std::holds_alternative<SegmentReduce>(op) || std::holds_alternative<SegmentMatMul>(op) ||
         std::holds_alternative<SegmentIds>(op) || std::holds_alternative<Recurrence>(op);
}

class Narrowing {
 public:
  Narrowing(const Program& program, const NarrowingRules& rules, const BackendPtr& cpu)
      : program_(program),
        has_half_arithmetic_(rules.has_half_arithmetic),
        rewriter_(program),
        magnitudes_(estimate_magnitudes(program, rules, cpu)),
        is_delicate_(delicate_entries(program)),
        fates_(decide_fates(program)),
        is_output_(fates_.size()),
        halves_(fates_.size()) {
    for (const int output : program.outputs) is_output_[output] = true;
  }

  Program apply() {
    return rewriter_.apply([&](int entry, const Call& call) {
      if (!fits(entry) || is_delicate_[entry] || rewriter_.is_constant(entry)) return Tensor();
      if (runs_on_halves(call)) {
        halves_[entry] = rewriter_.record(call.op, narrowed_operands(call));
      } else if (is_elementwise(call.op) && fates_[entry] == Fate::Stored && !is_output_[entry]) {
        halves_[entry] = narrowed(rewriter_.record(call.op, rewriter_.operands_of(call)));
      } else {
        return Tensor();
      }
      return rewriter_.record(Cast{DataType::Float}, {halves_[entry]});
    });
  }

 private:
  bool is_float(int entry) const { return program_.entries[entry].info.type == DataType::Float; }
  bool fits(int entry) const {
    return is_float(entry) && magnitudes_[entry] == Magnitude::Ordinary;
  }

  // A product repays narrowing its operands. Other operators follow theirs.
  bool runs_on_halves(const Call& call) const {
    const std::vector<int>& operands = call.operands;
    const auto is_ready = [&](int each) {
      return halves_[each].defined() || rewriter_.is_constant(each);
    };
    const bool is_cheap = has_half_arithmetic_ && is_cheap_in_half(call.op) &&
                          std::ranges::all_of(operands, is_ready);
    if ((is_elementwise(call.op) && !is_cheap) || is_reduction(call.op)) return false;
    if (accumulates_in_place(call.op)) return false;
    if (std::any_of(operands.begin(), operands.end(),
                    [&](int each) { return is_float(each) && !fits(each); }))
      return false;
    if (is_product(call.op)) return true;
    if (std::holds_alternative<Gather>(call.op) && rewriter_.is_constant(operands[0])) return true;
    return std::any_of(operands.begin(), operands.end(),
                       [&](int each) { return halves_[each].defined(); });
  }

  Tensor narrowed(const Tensor& value) {
    return rewriter_.record(Cast{DataType::Float16}, {value});
  }

  std::vector<Tensor> narrowed_operands(const Call& call) {
    std::vector<Tensor> operands = rewriter_.operands_of(call);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const int entry = call.operands[i];
      if (is_float(entry))
        operands[i] = halves_[entry].defined() ? halves_[entry] : narrowed(operands[i]);
    }
    return operands;
  }

  const Program& program_;
  bool has_half_arithmetic_;
  Rewriter rewriter_;
  std::vector<Magnitude> magnitudes_;
  std::vector<bool> is_delicate_;
  std::vector<Fate> fates_;
  std::vector<bool> is_output_;
  std::vector<Tensor> halves_;  // For the entries that are stored as float16.
};

}  // namespace

void store_in_float16(Program& program, const NarrowingRules& rules, const BackendPtr& cpu) {
  program = Narrowing(program, rules, cpu).apply();
}

}  // namespace tercet
