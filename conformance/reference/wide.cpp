// The reference for inexact results in float64 and in complex numbers, computed in long double.
#include <algorithm>
#include <cmath>
#include <limits>

#include "conformance/reference/families.hpp"
#include "core/base/fail.hpp"

namespace tercet::conformance {
namespace {

static_assert(std::numeric_limits<Precise>::digits >= 64, "the reference must outdo float64");

constexpr Precise kPreciseNaN = std::numeric_limits<Precise>::quiet_NaN();
constexpr int kFloat64Ulps = 4;
constexpr int kComplexUlps = 8;

Precise finite_or_zero(Precise x) { return std::isfinite(x) ? x : 0; }

// The spacing of the parts of `type` at the modulus of `z`.
Precise ulp_at(DataType type, PreciseComplex z) {
  const FloatFormat format = format_of(real_type_of(type));
  const Precise modulus = std::hypot(finite_or_zero(z.real()), finite_or_zero(z.imag()));
  const int exponent = std::max(std::ilogb(modulus), format.min_exponent());
  return std::ldexp(Precise{1}, exponent - format.fraction_bits);
}

// NumPy's formulas decide which parts are NaN or infinite; C's operators differ from them.
PreciseComplex multiply(PreciseComplex a, PreciseComplex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

// Smith's method.
PreciseComplex divide(PreciseComplex a, PreciseComplex b) {
  if (b == PreciseComplex()) return a / Precise{0};
  if (std::abs(b.real()) >= std::abs(b.imag())) {
    const Precise ratio = b.imag() / b.real();
    return PreciseComplex(a.real() + a.imag() * ratio, a.imag() - a.real() * ratio) /
           (b.real() + b.imag() * ratio);
  }
  const Precise ratio = b.real() / b.imag();
  return PreciseComplex(a.real() * ratio + a.imag(), a.imag() * ratio - a.real()) /
         (b.imag() + b.real() * ratio);
}

PreciseComplex sign(PreciseComplex z) {
  if (std::isinf(z.real()) && std::isinf(z.imag())) return {kPreciseNaN, kPreciseNaN};
  if (std::isinf(z.real())) return {std::copysign(Precise{1}, z.real()), 0};
  if (std::isinf(z.imag())) return {0, std::copysign(Precise{1}, z.imag())};
  return z == PreciseComplex() ? PreciseComplex() : z / std::abs(z);
}

// Equality needs both parts; every other predicate needs either.
Expected test_parts(const ElementOpRow& row, const Array& part_results, const Dims& shape) {
  Expected expected{Array(TensorInfo{DataType::Bool, shape})};
  for (std::int64_t i = 0; i < expected.values.size(); ++i) {
    const Bits real = part_results.bits(2 * i);
    const Bits imaginary = part_results.bits(2 * i + 1);
    expected.values.set(i, row.op == ElementOp::Equal ? real & imaginary : real | imaginary);
  }
  return expected;
}

bool acts_on_each_part(const ElementOpRow& row) {
  using enum ElementOp;
  return row.gives_bool || row.op == Neg || row.op == Round || row.op == Add || row.op == Subtract;
}

}  // namespace

PreciseComplex complex_reference(ElementOp op, PreciseComplex a, PreciseComplex b) {
  using enum ElementOp;
  if (const std::optional<PreciseComplex> result = analytic_reference(op, a)) return *result;
  switch (op) {
    case Recip:
      return a == PreciseComplex() ? PreciseComplex(kPreciseNaN, kPreciseNaN) : divide(1, a);
    case Abs: return std::abs(a);
    case Sign: return sign(a);
    case Add: return a + b;
    case Multiply: return multiply(a, b);
    case Divide: return divide(a, b);
    default: fail(ErrorCode::Unsupported, "{} has no complex reference", row_of(op).name);
  }
}

std::vector<PreciseComplex> precise_values(const Array& x) {
  const Array parts = x.parts();
  const bool is_complex = kComplex.contains(x.type());
  std::vector<PreciseComplex> values(x.size());
  for (std::int64_t i = 0; i < x.size(); ++i) {
    values[i] = is_complex ? PreciseComplex(parts.real(2 * i), parts.real(2 * i + 1))
                           : PreciseComplex(parts.real(i));
  }
  return values;
}

void append_near(Expected& expected, PreciseComplex exact, Precise radius, bool pinned) {
  const DataType type = expected.values.type();
  const DataType part_type = real_type_of(type);
  Array parts(TensorInfo{part_type, {type == part_type ? 1 : 2}});
  for (std::int64_t i = 0; i < parts.size(); ++i) {
    parts.set(i, from_real(part_type, static_cast<double>(i == 0 ? exact.real() : exact.imag())));
  }
  expected.rule = Rule::Near;
  expected.values.copy_element(std::ssize(expected.discs), Array::from_parts({type, {1}}, parts),
                               0);
  expected.discs.push_back({exact, radius});
  expected.pinned.push_back(pinned);
}

Expected evaluate_float64_function(const ElementOpRow& row, const Array& x, const Array& b) {
  Expected expected{Array(x.info())};
  for (std::int64_t i = 0; i < x.size(); ++i) {
    const double input = x.real(i);
    const Precise exact = precise_reference(row.op, input, b.real(i));
    // Annex F fixes zeros, and values such as cos(0) and tanh(inf).
    const bool is_fixed = (input == 0 || std::isinf(input)) && exact == static_cast<double>(exact);
    append_near(expected, exact, kFloat64Ulps * ulp_at(x.type(), exact), is_fixed || exact == 0);
  }
  return expected;
}

Expected evaluate_complex_row(const ElementOpRow& row, const Array& a, const Array& b) {
  if (acts_on_each_part(row)) {
    const Array results = evaluate_row(row, a.parts(), b.parts()).values;
    if (row.gives_bool) return test_parts(row, results, a.shape());
    return {Array::from_parts(a.info(), results)};
  }
  const DataType type = row.op == ElementOp::Abs ? real_type_of(a.type()) : a.type();
  const std::vector<PreciseComplex> left = precise_values(a);
  const std::vector<PreciseComplex> right = precise_values(b);
  Expected expected{Array(TensorInfo{type, a.shape()})};
  for (std::int64_t i = 0; i < a.size(); ++i) {
    const PreciseComplex exact = complex_reference(row.op, left[i], right[i]);
    append_near(expected, exact, kComplexUlps * ulp_at(type, exact));
  }
  return expected;
}

}  // namespace tercet::conformance
