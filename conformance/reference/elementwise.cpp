// The reference for the operators of the table.
#include <algorithm>
#include <cmath>

#include "conformance/reference/families.hpp"
#include "core/base/fail.hpp"

namespace tercet::conformance {
namespace {

// An order in which -0 is below +0.
template <class Real>
bool is_below(Real a, Real b) {
  return a < b || (a == b && std::signbit(a) && !std::signbit(b));
}

template <class Number>
bool comparison(ElementOp op, Number a, Number b) {
  switch (op) {
    case ElementOp::Equal: return a == b;
    case ElementOp::NotEqual: return a != b;
    case ElementOp::Less: return a < b;
    case ElementOp::LessEqual: return a <= b;
    case ElementOp::Greater: return a > b;
    case ElementOp::GreaterEqual: return a >= b;
    default: fail(ErrorCode::Unsupported, "{} has no reference for this type", row_of(op).name);
  }
}

bool is_zero_or_infinite(double x) { return x == 0 || std::isinf(x); }

void allow_rounding_errors(const ElementOpRow& row, Expected& expected) {
  expected.rule = Rule::Ulps;
  expected.ulps = expected.values.type() == DataType::Float
                      ? row.ulps
                      : UlpBounds{std::min(row.ulps.cpu, 1), std::min(row.ulps.gpu, 1)};
}

// `rest` is the remainder that has a's sign.
template <class Number>
Number with_sign_of_divisor(Number rest, Number b) {
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

// glibc gives NaN for 1^b and a^0 with a signalling NaN, and on x86 its long double pow is wrong
// for minus infinity to the power of -2^63. So the sign is applied here.
template <class Real>
Real real_power(Real a, Real b) {
  if (a == 1 || b == 0) return 1;
  if (b != std::trunc(b)) return std::pow(a, b);
  const Real magnitude = std::pow(std::abs(a), b);
  return std::abs(std::fmod(b, Real{2})) == 1 ? std::copysign(magnitude, a) : magnitude;
}

// Modulo 2^64, from the exponent's highest bit down.
Integer integer_power(Integer base, Integer exponent) {
  if (exponent < 0) return base == 1 || base == -1 ? integer_power(base, -exponent) : 0;
  Bits power = 1;
  for (int bit = 63; bit >= 0; --bit) {
    power *= power * ((exponent >> bit & 1) != 0 ? static_cast<Bits>(base) : 1);
  }
  return power;
}

// Any count out of range shifts every bit out.
int shift_count(Integer count) { return count < 0 || count > 64 ? 64 : static_cast<int>(count); }

// The results that Annex F fixes, such as cos(0) and tanh(inf), and whole powers.
bool is_pinned(ElementOp op, double a, double b, double result) {
  if (op != ElementOp::Power) return is_zero_or_infinite(a);
  return is_zero_or_infinite(a) || is_zero_or_infinite(b) ||
         (result == std::trunc(result) && std::abs(result) <= 0x1p24);
}

// The functions that real and complex numbers share.
template <class Number>
std::optional<Number> analytic_function(ElementOp op, Number a) {
  using enum ElementOp;
  switch (op) {
    case Exp: return std::exp(a);
    case Log: return std::log(a);
    case Sqrt: return std::sqrt(a);
    case Sin: return std::sin(a);
    case Cos: return std::cos(a);
    case Tan: return std::tan(a);
    case Sinh: return std::sinh(a);
    case Cosh: return std::cosh(a);
    case Tanh: return std::tanh(a);
    case Asin: return std::asin(a);
    case Acos: return std::acos(a);
    case Atan: return std::atan(a);
    case Asinh: return std::asinh(a);
    case Acosh: return std::acosh(a);
    case Atanh: return std::atanh(a);
    default: return std::nullopt;
  }
}

template <class Real>
Real float_reference(ElementOp op, Real a, Real b) {
  using enum ElementOp;
  if (const std::optional<Real> result = analytic_function(op, a)) return *result;
  switch (op) {
    case Recip: return 1 / a;
    case Abs: return std::abs(a);
    case Neg: return -a;
    case Ceil: return std::ceil(a);
    case Floor: return std::floor(a);
    case Erf: return std::erf(a);
    case Sign: return std::isnan(a) ? a : a > 0 ? 1 : a < 0 ? -1 : 0;
    case Round: return std::nearbyint(a);
    case IsInf: return std::isinf(a) ? 1 : 0;
    case IsNaN: return std::isnan(a) ? 1 : 0;
    case Relu: return std::isnan(a) || a > 0 ? a : 0;
    case Sigmoid: return 1 / (1 + std::exp(-a));
    case Add: return a + b;
    case Subtract: return a - b;
    case Multiply: return a * b;
    case Divide: return a / b;
    case DivideRounded: return std::nearbyint(a / b);
    case Power: return real_power(a, b);
    case Fmod: return std::fmod(a, b);
    case Modulo: return std::copysign(with_sign_of_divisor(std::fmod(a, b), b), b);
    case Minimum: return std::isnan(b) || is_below(b, a) ? b : a;
    case Maximum: return std::isnan(b) || is_below(a, b) ? b : a;
    default: return comparison(op, a, b) ? 1 : 0;
  }
}

Expected compare_texts(ElementOp op, const Array& a, const Array& b) {
  Expected expected{Array(TensorInfo{DataType::Bool, a.shape()})};
  for (std::int64_t i = 0; i < a.size(); ++i) {
    expected.values.set(i, comparison(op, a.text(i).compare(b.text(i)), 0) ? 1 : 0);
  }
  return expected;
}

}  // namespace

Expected evaluate_row(const ElementOpRow& row, const Array& a, const Array& b) {
  if (a.type() == DataType::String) return compare_texts(row.op, a, b);
  if (kComplex.contains(a.type())) return evaluate_complex_row(row, a, b);
  const bool is_float64 = a.type() == DataType::Double;
  if (is_float64 && row.ulps.cpu != 0) return evaluate_float64_function(row, a, b);

  const DataType type = row.gives_bool ? DataType::Bool : a.type();
  Expected expected{Array(TensorInfo{type, a.shape()})};
  if (!kFloats.contains(a.type())) {
    for (std::int64_t i = 0; i < a.size(); ++i) {
      const Integer result = integer_reference(row.op, a.integer(i), b.integer(i));
      expected.values.set(i, from_integer(type, result));
    }
    return expected;
  }

  if (!is_float64 && (row.ulps.cpu != 0 || row.ulps.gpu != 0)) allow_rounding_errors(row, expected);
  for (std::int64_t i = 0; i < a.size(); ++i) {
    const double x = a.real(i);
    const double result = row.op == ElementOp::DivideRounded
                              ? std::nearbyint(rounded_to(type, x / b.real(i)))
                              : real_reference(row.op, x, b.real(i));
    expected.values.set(i, from_real(type, result));
    if (expected.rule != Rule::Ulps) continue;
    expected.unrounded.push_back(result);
    expected.pinned.push_back(is_pinned(row.op, x, b.real(i), result) &&
                              result == expected.values.real(i));
  }
  return expected;
}

double real_reference(ElementOp op, double a, double b) { return float_reference(op, a, b); }

std::optional<PreciseComplex> analytic_reference(ElementOp op, PreciseComplex a) {
  return analytic_function(op, a);
}

Precise precise_reference(ElementOp op, Precise a, Precise b) { return float_reference(op, a, b); }

Integer integer_reference(ElementOp op, Integer a, Integer b) {
  using enum ElementOp;
  switch (op) {
    case Abs: return a < 0 ? -a : a;
    case Neg: return -a;
    case Ceil:
    case Floor:
    case Round: return a;
    case Not: return 1 - a;
    case Sign: return std::clamp<Integer>(a, -1, 1);
    case IsInf:
    case IsNaN: return 0;
    case Relu: return std::max<Integer>(a, 0);
    case Add: return a + b;
    case Subtract: return a - b;
    // Modulo 2^64, since the product of two uint64 values overflows Integer.
    case Multiply: return static_cast<Bits>(a) * static_cast<Bits>(b);
    case Divide: return b == 0 ? 0 : a / b;
    case Minimum: return std::min(a, b);
    case Maximum: return std::max(a, b);
    case Power: return integer_power(a, b);
    case Fmod: return b == 0 ? 0 : a % b;
    case Modulo: return b == 0 ? 0 : with_sign_of_divisor(a % b, b);
    case And:
    case BitwiseAnd: return a & b;
    case Or:
    case BitwiseOr: return a | b;
    case Xor:
    case BitwiseXor: return a ^ b;
    case ShiftLeft: return a << shift_count(b);
    case ShiftRight: return a >> shift_count(b);
    default: return comparison(op, a, b) ? 1 : 0;
  }
}

Expected evaluate(const Unary& op, const Inputs& inputs) {
  return evaluate_row(row_of(op.op), inputs[0], inputs[0]);
}

Expected evaluate(const Binary& op, const Inputs& inputs) {
  const Dims shape = common_shape(inputs[0].shape(), inputs[1].shape());
  return evaluate_row(row_of(op.op), broadcast(inputs[0], shape), broadcast(inputs[1], shape));
}

}  // namespace tercet::conformance
