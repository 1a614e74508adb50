#include "core/kernels/recurrent_step.hpp"

#include "core/operators/term.hpp"

namespace tercet {
namespace {

using operators::Term;

// Operands are named in turn, so that every compiler makes the same expression.
class StepFormula {
 public:
  StepFormula(const Recurrence& op, DataType type) : op_(op), type_(type) {}

  Expression reset_hidden() && {
    const Term reset = gate(kResetGate);
    return finished(reset * input(kHidden));
  }

  Expression new_cell() && {
    const Term cell = input(kCell);
    const Term taken = peeping_gate(0, cell);
    const Term kept =
        op_.cell == Cell::LstmWithOneGate ? taken.number(1) - taken : peeping_gate(2, cell);
    const Term old_part = kept * cell;
    const Term candidate = applied(1, clipped(input(kSums + 3)));
    return finished(old_part + taken * candidate);
  }

  Expression new_hidden() && {
    if (op_.cell == Cell::Plain) return finished(gate(0));
    if (state_count(op_.cell) == 2) {
      const Term cell = input(kNewCell);
      const Term shown = peeping_gate(1, cell);
      return finished(shown * applied(2, cell));
    }
    Term sum = input(kSums + kGruCandidate);
    if (op_.cell == Cell::GruResetLate) {
      sum = gate(kResetGate) * sum;
      sum = sum + input(kFedCandidate);
    }
    const Term candidate = applied(1, clipped(sum));
    const Term update = gate(0);
    const Term new_part = (update.number(1) - update) * candidate;
    return finished(new_part + update * input(kHidden));
  }

 private:
  Term input(int number) { return {&expression_, expression_.input(number, type_)}; }

  Term clipped(Term x) const {
    return op_.clip ? x.at_least(-double{*op_.clip}).at_most(*op_.clip) : x;
  }

  Term applied(int function, Term x) const {
    const GateFunction& own = op_.functions[function];
    x = x.times(own.before);
    if (own.has_activation) x = activated({own.activation, own.alpha, own.beta}, x);
    x = x.times(own.after);
    return own.shift == 0 ? x : x + double{own.shift};
  }

  Term gate(int number) { return applied(0, clipped(input(kSums + number))); }

  Term peeping_gate(int number, Term cell) {
    if (!op_.has_peepholes) return gate(number);
    const Term seen = input(kPeepholes + number) * cell;
    return applied(0, clipped(input(kSums + number) + seen));
  }

  Expression finished(Term result) {
    expression_.finish(result.value);
    return std::move(expression_);
  }

  const Recurrence& op_;
  DataType type_;
  Expression expression_;
};

}  // namespace

int gate_count(Cell cell) { return cell == Cell::Plain ? 1 : state_count(cell) == 1 ? 3 : 4; }

int state_count(Cell cell) { return cell == Cell::Lstm || cell == Cell::LstmWithOneGate ? 2 : 1; }

int extra_rows(const Recurrence& op) {
  return op.has_peepholes ? 3 : op.cell == Cell::GruResetLate ? 1 : 0;
}

RecurrentStep::RecurrentStep(const Recurrence& op, DataType type)
    : new_hidden(StepFormula(op, type).new_hidden()) {
  if (op.cell == Cell::Gru) reset_hidden = StepFormula(op, type).reset_hidden();
  if (state_count(op.cell) == 2) new_cell = StepFormula(op, type).new_cell();
}

RecurrenceShape::RecurrenceShape(const Recurrence& op, const KernelSpec& spec)
    : steps(spec.output.shape[1] - 1),
      rows(spec.output.shape[2]),
      units(spec.output.shape[3]),
      gates(gate_count(op.cell)) {
  int next = kRecurrentWeightsInput + 1;
  if (extra_rows(op) > 0) extras_input = next++;
  if (next < std::ssize(spec.inputs)) live_input = next;
}

}  // namespace tercet
