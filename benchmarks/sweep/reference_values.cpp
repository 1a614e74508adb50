#include "sweep/reference_values.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>

#include "conformance/reference/reference.hpp"

namespace tercet::sweep {
namespace {

using conformance::real_reference;
using enum ElementOp;

template <class... Ops>
bool is_one_of(ElementOp op, Ops... ops) {
  return ((op == ops) || ...);
}

bool is_odd(ElementOp op) {
  return is_one_of(op, Recip, Neg, Sin, Tan, Sinh, Asin, Atan, Asinh, Atanh, Erf, Round, Tanh);
}

bool is_even(ElementOp op) { return is_one_of(op, Abs, Cos, Cosh, IsInf, IsNaN); }

// Between two neighbouring powers of two. An operator that is not listed only takes longer.
bool is_monotonic(ElementOp op) {
  return is_one_of(op, Exp, Log, Sqrt, Sinh, Cosh, Asin, Acos, Atan, Acosh, Atanh, Ceil, Floor, Erf,
                   Sign, Round, IsInf, IsNaN, Relu, Sigmoid, Tanh);
}

std::uint32_t exponent_of(float x) { return std::bit_cast<std::uint32_t>(x) >> 23; }

// A monotonic function that is the same at both ends of a run is the same all along it. Most floats
// are so large or so small that this holds.
void fill_one_sign(ElementOp op, std::span<const float> magnitudes, double sign,
                   std::span<double> values) {
  const auto at = [&](float magnitude) { return real_reference(op, sign * magnitude); };
  if (is_monotonic(op) && exponent_of(magnitudes.front()) == exponent_of(magnitudes.back())) {
    const double first = at(magnitudes.front());
    const double last = at(magnitudes.back());
    if (first == last || (std::isnan(first) && std::isnan(last))) {
      std::fill(values.begin(), values.end(), first);
      return;
    }
  }
  std::transform(magnitudes.begin(), magnitudes.end(), values.begin(), at);
}

}  // namespace

void fill_reference(ElementOp op, std::span<const float> magnitudes, std::span<double> at_plus,
                    std::span<double> at_minus) {
  fill_one_sign(op, magnitudes, 1, at_plus);
  if (is_odd(op)) {
    std::transform(at_plus.begin(), at_plus.end(), at_minus.begin(), std::negate());
  } else if (is_even(op)) {
    std::copy(at_plus.begin(), at_plus.end(), at_minus.begin());
  } else {
    fill_one_sign(op, magnitudes, -1, at_minus);
  }
}

}  // namespace tercet::sweep
