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

class Narrowing {
 public:
  Narrowing(const Program& program, const BackendPtr& cpu)
      : program_(program),
        rewriter_(program),
        magnitudes_(estimate_magnitudes(program, cpu)),
        fates_(decide_fates(program)),
        is_output_(fates_.size()),
        halves_(fates_.size()) {
    for (const int output : program.outputs) is_output_[output] = true;
  }

  Program apply() {
    return rewriter_.apply([&](int entry, const Call& call) {
      if (!fits(entry) || rewriter_.is_constant(entry)) return Tensor();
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
    if (std::any_of(operands.begin(), operands.end(),
                    [&](int each) { return is_float(each) && !fits(each); }))
      return false;
    if (std::holds_alternative<MatMul>(call.op) || std::holds_alternative<Convolution>(call.op))
      return true;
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
  std::vector<Fate> fates_;
  std::vector<bool> is_output_;
  std::vector<Tensor> halves_;  // For the entries that are stored as float16.
};

}  // namespace

void store_in_float16(Program& program, const BackendPtr& cpu) {
  program = Narrowing(program, cpu).apply();
}

}  // namespace tercet
