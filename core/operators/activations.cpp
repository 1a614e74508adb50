// Activation. Relu, Sigmoid and Tanh have rows in the table, and each of the others is one map of a
// formula. Each formula gives its limit at an infinity, and keeps its relative accuracy near zero.
// conformance/reference/activations.cpp has the error bounds.
#include <numbers>

#include "core/base/fail.hpp"
#include "core/operators/families.hpp"
#include "core/operators/term.hpp"

namespace tercet::operators {
namespace {

// Compilers differ in the order in which they evaluate a function's arguments, and so the formulas
// name all but one operand first: every build then makes the same expression.

Term where(Term condition, Term x, Term y) {
  return {x.expression, x.expression->select(condition.value, x.value, y.value)};
}

// x * gate, for a gate that is 0 at minus infinity.
Term gated(Term x, Term gate) { return x.at_least(-x.largest_finite()) * gate; }

// e^x - 1, as tanh(x / 2) (e^x + 1), in which nothing cancels.
Term expm1(Term x) {
  const Term sum = x.apply(ElementOp::Exp) + 1.0;
  return (x * 0.5).apply(ElementOp::Tanh) * sum;
}

// log(1 + x), as 2 atanh(x / (x + 2)), which keeps the digits of a small x.
Term log1p(Term x) { return (x / (x + 2.0)).apply(ElementOp::Atanh) * 2.0; }

Term leaky_relu(Term x, double slope) {
  if (slope == 0) return x.at_least(0.0);
  const Term leak = x * slope;
  return slope > 0 && slope <= 1 ? x.at_least(leak) : where(x < 0, leak, x);
}

// scale * x from zero up, and below that floor * (e^(x / width) - 1).
Term exponential_unit(Term x, double scale, double floor, double width) {
  // Clamping keeps the side that is not chosen off the exponential's slow path.
  const Term negative = x.at_most(0);
  const Term below = expm1(width == 1 ? negative : negative / width).times(floor);
  const Term above = x.times(scale);
  return where(x < 0, below, above);
}

Term hard_sigmoid(Term x, double slope, double offset) {
  const Term finite = slope == 0 ? x.at_least(-1.0).at_most(1) : x;
  return (finite * slope + offset).at_least(0.0).at_most(1);
}

// x + 3 is exact near -3, where x / 6 + 1 / 2 would cancel.
Term hard_swish(Term x) { return gated(x, (x + 3.0).at_least(0.0).at_most(6) * (1.0 / 6)); }

Term gelu(Term x) {
  return gated(x, ((x * (1 / std::numbers::sqrt2)).apply(ElementOp::Erf) + 1.0) * 0.5);
}

// (1 + tanh(u)) / 2 is sigmoid(2 u), which does not cancel.
Term gelu_tanh(Term x) {
  constexpr double kLinear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  constexpr double kCubic = 0.044715 * kLinear;
  return gated(x, ((x * x * kCubic + kLinear) * x).apply(ElementOp::Sigmoid));
}

Term swish(Term x, double alpha) {
  if (alpha == 0) return x * 0.5;
  const Term gate = x.times(alpha).apply(ElementOp::Sigmoid);
  return alpha > 0 ? gated(x, gate) : x.at_most(x.largest_finite()) * gate;
}

// tanh(log(1 + e)) is n / (n + 2) with n = e (e + 2). By x = 20 it is 1 even in float64.
Term mish(Term x) {
  const Term e = x.at_most(20).apply(ElementOp::Exp);
  const Term n = (e + 2.0) * e;
  return gated(x, n / (n + 2.0));
}

Term softplus(Term x) {
  const Term rest = log1p(x.apply(ElementOp::Abs).apply(ElementOp::Neg).apply(ElementOp::Exp));
  return x.at_least(0.0) + rest;
}

Term softsign(Term x) {
  constexpr double kSaturated = 0x1p60;
  const Term finite = x.at_least(-kSaturated).at_most(kSaturated);
  return finite / (finite.apply(ElementOp::Abs) + 1.0);
}

Term zero_unless(Term condition, Term x) { return where(condition, x, x.number(0)); }

Term shrink(Term x, double threshold, double bias) {
  const Term lowered = x + -bias;
  const Term above = zero_unless(x > threshold, lowered);
  const Term raised = x + bias;
  return where(x < -threshold, raised, above);
}

bool is_formula(ActivationOp op) { return op > ActivationOp::Tanh && op <= ActivationOp::Shrink; }

}  // namespace

Term activated(const Activation& op, Term x) {
  using enum ActivationOp;
  const double alpha = op.alpha;
  const double beta = op.beta;
  switch (op.op) {
    case LeakyRelu: return leaky_relu(x, alpha);
    case Elu: return exponential_unit(x, 1, alpha, 1);
    case Selu: return exponential_unit(x, beta, alpha * beta, 1);
    case Celu: return exponential_unit(x, 1, alpha, alpha);
    case HardSigmoid: return hard_sigmoid(x, alpha, beta);
    case HardSwish: return hard_swish(x);
    case Gelu: return gelu(x);
    case GeluTanh: return gelu_tanh(x);
    case Swish: return swish(x, alpha);
    case Mish: return mish(x);
    case Softplus: return softplus(x);
    case Softsign: return softsign(x);
    case ThresholdedRelu: return zero_unless(x > alpha, x);
    case Shrink: return shrink(x, alpha, beta);
    default: return x.apply(row_of(op.op).op);
  }
}

SymbolicInfo infer(const Activation& op, Infos inputs) {
  const TypeSet types = is_formula(op.op) ? kFloats : row_of(op.op).types;
  expect_input_count(inputs, 1);
  expect_type("x", inputs[0].type, types);
  if (op.op == ActivationOp::Celu && op.alpha == 0) reject("alpha is 0; it must not be");
  return inputs[0];
}

Launches lower(const Activation& op, Views inputs, const View& output) {
  const bool widens = is_formula(op.op) && kHalfFloats.contains(output.type);
  Expression expression;
  const int x =
      expression.cast(expression.input(0, output.type), widens ? DataType::Float : output.type);
  const int result = expression.cast(activated(op, {&expression, x}).value, output.type);
  return only(map_launch(std::move(expression), result, inputs, output));
}

}  // namespace tercet::operators
