// The reference for Activation, and the error bound of each activation that is a formula.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "conformance/reference/families.hpp"
#include "core/base/fail.hpp"

namespace tercet::conformance {
namespace {

/// A result, and the error that it may have in units of epsilon: 2^-23, or 2^-52 for float64.
template <class Real>
struct Bounded {
  Real value;
  Real error;
};

template <class Real>
Bounded<Real> relative(Real value, std::type_identity_t<Real> units) {
  return {value, value == 0 ? 0 : std::abs(value) * units};
}

// Far below zero the sigmoid is an exponential, which magnifies the rounding of its argument.
template <class Real>
Bounded<Real> times_sigmoid(Real x, Real argument) {
  return relative(x / (1 + std::exp(-argument)), 6 + 3 * std::max<Real>(-argument, 0));
}

template <class Real>
Real softplus(Real x) {
  return x > 100 ? x : std::log1p(std::exp(x));
}

template <class Real>
Bounded<Real> activation(ActivationOp op, Real x, Real alpha, Real beta) {
  using enum ActivationOp;
  switch (op) {
    case LeakyRelu: return relative(x < 0 ? alpha * x : x, 1);
    case Elu: return relative(x < 0 ? alpha * std::expm1(x) : x, 8);
    case Selu: return relative(beta * (x < 0 ? alpha * std::expm1(x) : x), 8);
    case Celu:
      if (!(x < 0)) return {x, 0};
      return relative(alpha * std::expm1(x / alpha), 12 + 3 * std::max<Real>(x / alpha, 0));
    case HardSigmoid: {
      const Real value = std::clamp<Real>(alpha * x + beta, 0, 1);
      return {value, value + std::abs(beta)};
    }
    case HardSwish: return relative(x * std::clamp<Real>((x + 3) / 6, 0, 1), 2);
    case Gelu: {
      // Below zero 1 + erf cancels, until both it and the result vanish.
      const Real value = x * std::erfc(-x / std::numbers::sqrt2_v<Real>) / 2;
      return {value, 4 * (x < -10 ? 1 : std::abs(x))};
    }
    case GeluTanh: {
      const Real cubic = x + static_cast<Real>(0.044715L) * x * x * x;
      return times_sigmoid(x, 2 * std::sqrt(2 / std::numbers::pi_v<Real>) * cubic);
    }
    case Swish: return times_sigmoid(x, alpha * x);
    case Mish: return relative(x * std::tanh(softplus(x)), 12);
    case Softplus: return relative(softplus(x), 12);
    case Softsign: return relative(x / (1 + std::abs(x)), 4);
    case ThresholdedRelu: return {x > alpha ? x : 0, 0};
    case Shrink: return relative<Real>(x < -alpha ? x + beta : x > alpha ? x - beta : 0, 1);
    default: fail(ErrorCode::Unsupported, "this activation has no reference");
  }
}

// A finite number beyond the range of x's type, which stands for an infinity, gives the limit
// there. The margin has a floor because a subnormal step has no relative accuracy.
template <class Real, class Limits>
Bounded<Real> with_margin(const Activation& op, Real x, Real beyond) {
  const Real finite = std::clamp(x, -beyond, beyond);
  const auto [value, error] = activation<Real>(op.op, finite, op.alpha, op.beta);
  const bool is_exact = op.op == ActivationOp::ThresholdedRelu || std::isinf(value);
  return {value, is_exact ? 0 : error * Limits::epsilon() + Limits::min()};
}

}  // namespace

Expected evaluate(const Activation& op, const Inputs& inputs) {
  const Array& x = inputs[0];
  if (op.op <= ActivationOp::Tanh) return evaluate_row(row_of(op.op), x, x);
  Expected expected{Array(x.info())};
  for (std::int64_t i = 0; i < x.size(); ++i) {
    if (x.type() == DataType::Double) {
      const auto result = with_margin<Precise, std::numeric_limits<double>>(op, x.real(i), 1e400L);
      append_near(expected, result.value, result.error);
    } else {
      const auto result = with_margin<double, std::numeric_limits<float>>(op, x.real(i), 1e80);
      append(expected, result.value, result.error);
    }
  }
  return expected;
}

}  // namespace tercet::conformance
