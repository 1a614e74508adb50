// The reference for the product with block-quantised weights.
#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "conformance/narrow_floats.hpp"
#include "conformance/reference/families.hpp"
#include "conformance/reference/rows.hpp"

namespace tercet::conformance {
namespace {

// How far each element would move if it were rounded to whole 127ths of its block's largest.
std::vector<double> rounding_errors(const Array& a, std::int64_t block) {
  const std::int64_t depth = a.shape()[1];
  std::vector<double> errors(a.size());
  for (std::int64_t first = 0; first < a.size();) {
    const std::int64_t end = first + std::min(block, depth - first % depth);
    double step = 0;
    for (std::int64_t i = first; i < end; ++i) step = std::max(step, std::abs(a.real(i)) / 127);
    for (; first < end; ++first)
      errors[first] = step > 0 ? std::abs(std::remainder(a.real(first), step)) : 0;
  }
  return errors;
}

// The step and the quotients are rounded to float32, as the operator's own are.
std::vector<double> dynamically_quantized(std::vector<double> a, std::int64_t depth) {
  for (std::int64_t first = 0; first < std::ssize(a); first += depth) {
    const std::span<double> row = std::span(a).subspan(first, depth);
    const auto low = static_cast<float>(std::min(std::ranges::min(row), 0.0));
    const float range = static_cast<float>(std::max(std::ranges::max(row), 0.0)) - low;
    const bool is_finite =
        std::isfinite(range) && std::ranges::all_of(row, [](double x) { return std::isfinite(x); });
    const float step = range / 255;
    const auto code_of = [step](float x, float zero_point) {
      return std::clamp(std::nearbyint(x / step) + zero_point, 0.0F, 255.0F);
    };
    for (double& x : row) {
      const float zero_point = code_of(-low, 0);
      x = step == 0 ? 0 : double{step} * (code_of(static_cast<float>(x), zero_point) - zero_point);
      if (!is_finite) x = std::numeric_limits<double>::quiet_NaN();
    }
  }
  return a;
}

}  // namespace

// A kernel may take the zero points out of the sums, so the margin counts their distance from the
// middle code too.
Expected evaluate(const BlockQuantizedMatMul& op, const Inputs& inputs) {
  const Array& a = inputs[0];
  const Array& codes = inputs[1];
  const std::int64_t depth = a.shape()[1];
  const std::int64_t columns = codes.shape()[0];
  const std::int64_t blocks = codes.shape()[1];
  const std::int64_t block = codes.shape()[2] * 8 / op.bits;
  const bool has_floats = op.float_codes != DataType::Undefined;
  const double middle = has_floats || codes.type() == DataType::Int8 ? 0 : 1 << (op.bits - 1);
  const double share = (4 * std::sqrt(depth) + 8) * std::numeric_limits<float>::epsilon();
  const std::vector<double> moves = op.rounding == RowRounding::AllowedByBlock
                                        ? rounding_errors(a, block)
                                        : std::vector<double>(a.size());
  std::vector<double> terms(a.size());
  for (std::int64_t i = 0; i < a.size(); ++i) terms[i] = a.real(i);
  if (op.rounding == RowRounding::Dynamic) terms = dynamically_quantized(std::move(terms), depth);
  std::vector<Precise> exact(a.shape()[0] * columns);
  std::vector<double> margins(exact.size());
  for (std::int64_t place = 0; place < std::ssize(exact); ++place) {
    for (std::int64_t k = 0; k < depth; ++k) {
      const std::int64_t number = place % columns * blocks * block + k;
      const auto bits = op.bits == 8 ? codes.integer(number)
                                     : (codes.integer(number / 2) >> (number % 2 * 4)) & 15;
      const double code = has_floats ? narrow_value(op.float_codes, static_cast<Bits>(bits))
                                     : static_cast<double>(bits);
      const double scale = inputs[2].real(number / block);
      const double zero_point = inputs.size() > 3 ? inputs[3].real(number / block) : middle;
      const std::int64_t term = place / columns * depth + k;
      exact[place] += terms[term] * (code - zero_point) * scale;
      margins[place] += (share * std::abs(terms[term]) + moves[term]) * std::abs(scale) *
                        (std::abs(code - middle) + std::abs(middle - zero_point));
    }
  }
  return within_margins({DataType::Float, {a.shape()[0], columns}}, exact, margins);
}

}  // namespace tercet::conformance
