// Elementwise chains and reductions still compute in float32, with the casts fused into them. Only
// what reaches memory is narrowed.
#include <algorithm>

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
  if (const auto* binary = std::get_if<Binary>(&call.op)) {
    return binary->op == BinaryOp::Fmod || binary->op == BinaryOp::Modulo ||
           (binary->op == BinaryOp::Divide && position == 1);
  }
  const auto* unary = std::get_if<Unary>(&call.op);
  return unary != nullptr && (unary->op == UnaryOp::Log || unary->op == UnaryOp::Recip ||
                              unary->op == UnaryOp::Floor || unary->op == UnaryOp::Ceil);
}

// Such operands, and what they come from, back to the last product or reduction.
std::vector<bool> delicate_entries(const Program& program) {
  std::vector<bool> is_delicate(program.entries.size());
  for (std::size_t entry = is_delicate.size(); entry-- > 0;) {
    const Call* call = program.call_at(entry);
    if (call == nullptr || is_reduction(call->op) || is_product(call->op)) continue;
    for (std::size_t i = 0; i < call->operands.size(); ++i) {
      if (is_delicate[entry] || magnifies_errors(program.entries[entry], *call, i))
        is_delicate[call->operands[i]] = true;
    }
  }
  return is_delicate;
}

class Narrowing {
 public:
  Narrowing(const Program& program, const BackendPtr& cpu)
      : program_(program),
        rewriter_(program),
        magnitudes_(estimate_magnitudes(program, cpu)),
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
    if (is_elementwise(call.op) || is_reduction(call.op)) return false;
    if (std::holds_alternative<SegmentReduce>(call.op) ||
        std::holds_alternative<SegmentMatMul>(call.op) ||
        std::holds_alternative<SegmentIds>(call.op))
      return false;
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
  Rewriter rewriter_;
  std::vector<Magnitude> magnitudes_;
  std::vector<bool> is_delicate_;
  std::vector<Fate> fates_;
  std::vector<bool> is_output_;
  std::vector<Tensor> halves_;  // For the entries that are stored as float16.
};

}  // namespace

void store_in_float16(Program& program, const BackendPtr& cpu) {
  program = Narrowing(program, cpu).apply();
}

}  // namespace tercet
