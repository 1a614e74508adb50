// The reference for reductions, argmin and argmax.
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "conformance/reference/families.hpp"

namespace tercet::conformance {
namespace {

// An input rearranged so that the terms of each result lie together.
struct Rows {
  Array terms;
  std::int64_t length = 1;
  Dims result_shape{};
};

Rows rows_of(const Array& x, const Dims& axes, bool keepdims) {
  Rows rows;
  Dims kept;
  Dims reduced;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const bool reduces = axes.empty() || lists_axis(axes, axis, x.rank());
    (reduces ? reduced : kept).push_back(axis);
    if (reduces) rows.length *= x.shape()[axis];
    if (!reduces || keepdims) rows.result_shape.push_back(reduces ? 1 : x.shape()[axis]);
  }
  for (const std::int64_t axis : reduced) kept.push_back(axis);
  rows.terms = permute(x, kept);
  return rows;
}

// Whether element i is strictly more extreme than element j.
bool beats(const Array& x, std::int64_t i, std::int64_t j, ArgMinMaxFunction function) {
  const bool seeks_max = function == ArgMinMaxFunction::Max;
  if (!kFloats.contains(x.type())) {
    return seeks_max ? x.integer(i) > x.integer(j) : x.integer(i) < x.integer(j);
  }
  const double a = x.real(i);
  const double b = x.real(j);
  if (std::isnan(a)) return !std::isnan(b);
  return seeks_max ? a > b : a < b;
}

ElementOp step_of(ReduceOp op) {
  switch (op) {
    case ReduceOp::Product: return ElementOp::Multiply;
    case ReduceOp::Min: return ElementOp::Minimum;
    case ReduceOp::Max: return ElementOp::Maximum;
    default: return ElementOp::Add;
  }
}

double identity_of(ReduceOp op) {
  switch (op) {
    case ReduceOp::Product: return 1;
    case ReduceOp::Min: return kInfinity;
    case ReduceOp::Max: return -kInfinity;
    default: return 0;
  }
}

Bits reduce_integers(ReduceOp op, const Rows& rows, std::int64_t row) {
  const DataType type = rows.terms.type();
  Integer result =
      op == ReduceOp::Max ? lowest(type) : to_integer(type, from_real(type, identity_of(op)));
  for (std::int64_t i = 0; i < rows.length; ++i) {
    result = integer_reference(step_of(op), result, rows.terms.integer(row * rows.length + i));
  }
  if (op == ReduceOp::Mean) result = integer_reference(ElementOp::Divide, result, rows.length);
  return from_integer(type, result);
}

void reduce_reals(ReduceOp op, const Rows& rows, std::int64_t row, Expected& expected) {
  const DataType type = rows.terms.type();
  double result = identity_of(op);
  double magnitude = 0;
  for (std::int64_t i = 0; i < rows.length; ++i) {
    const double term = rows.terms.real(row * rows.length + i);
    result = real_reference(step_of(op), result, term);
    magnitude += std::abs(term);
  }
  const auto count = static_cast<double>(rows.length);
  switch (op) {
    case ReduceOp::Sum: return append(expected, result, margin_of(type, rows.length, magnitude));
    case ReduceOp::Mean:
      return append(expected, result / count, margin_of(type, rows.length, magnitude) / count);
    case ReduceOp::Product:
      // Relative errors add up in a product as absolute ones do in a sum.
      return append(expected, result, margin_of(type, rows.length, std::abs(result)), result == 0);
    default: return expected.values.set(row, from_real(type, result));
  }
}

// The sum, mean or product of float64 or complex terms.
void reduce_precisely(ReduceOp op, std::span<const PreciseComplex> terms, Expected& expected) {
  const DataType type = expected.values.type();
  const bool is_complex = kComplex.contains(type);
  PreciseComplex result = identity_of(op);
  double magnitude = 0;
  for (const PreciseComplex& term : terms) {
    result = is_complex ? complex_reference(step_of(op), result, term)
                        : precise_reference(step_of(op), result.real(), term.real());
    // A part that is not finite must not widen the margin of the other.
    const double modulus = std::abs(std::complex<double>(term));
    if (std::isfinite(modulus)) magnitude += modulus;
  }
  const bool multiplies = op == ReduceOp::Product;
  if (multiplies) magnitude = static_cast<double>(std::abs(result));
  Precise margin = margin_of(type, std::ssize(terms), magnitude);
  if (op == ReduceOp::Mean) {
    const auto count = static_cast<Precise>(terms.size());
    result = terms.empty() ? PreciseComplex(NAN, is_complex ? NAN : 0) : result / count;
    margin /= std::max<Precise>(count, 1);
  }
  append_near(expected, result, margin, multiplies && !is_complex && magnitude == 0);
}

}  // namespace

double margin_of(DataType type, std::int64_t terms, double magnitude) {
  const double epsilon = real_type_of(type) == DataType::Double ? 0x1p-52 : 0x1p-23;
  return 4 * std::sqrt(static_cast<double>(terms)) * epsilon * magnitude;
}

void append(Expected& expected, double value, double margin, bool pinned) {
  const auto index = static_cast<std::int64_t>(expected.unrounded.size());
  expected.rule = Rule::Sum;
  expected.values.set(index, from_real(expected.values.type(), value));
  expected.unrounded.push_back(value);
  expected.margins.push_back(margin);
  expected.pinned.push_back(pinned || !std::isfinite(value));
}

Expected evaluate(const ArgMinMaxDescriptor& op, const Inputs& inputs) {
  const Rows rows = rows_of(inputs[0], {op.axis}, op.keepdims);
  Expected expected{Array(TensorInfo{op.output_type, rows.result_shape})};
  for (std::int64_t row = 0; row < expected.values.size(); ++row) {
    const std::int64_t first = row * rows.length;
    std::int64_t best = first;
    for (std::int64_t i = first + 1; i < first + rows.length; ++i) {
      const bool wins = op.select_last_index ? !beats(rows.terms, best, i, op.function)
                                             : beats(rows.terms, i, best, op.function);
      if (wins) best = i;
    }
    expected.values.set(row, best - first);
  }
  return expected;
}

Expected evaluate(const Reduce& op, const Inputs& inputs) {
  const DataType type = inputs[0].type();
  const Rows rows = rows_of(inputs[0], op.axes, op.keepdims);
  Expected expected{Array(TensorInfo{type, rows.result_shape})};
  const bool rounds = op.op != ReduceOp::Min && op.op != ReduceOp::Max;
  const bool is_wide = kComplex.contains(type) || (type == DataType::Double && rounds);
  const auto precise = is_wide ? precise_values(rows.terms) : std::vector<PreciseComplex>();
  for (std::int64_t row = 0; row < expected.values.size(); ++row) {
    if (is_wide) {
      reduce_precisely(op.op, std::span(precise).subspan(row * rows.length, rows.length), expected);
    } else if (kFloats.contains(type)) {
      reduce_reals(op.op, rows, row, expected);
    } else {
      expected.values.set(row, reduce_integers(op.op, rows, row));
    }
  }
  return expected;
}

}  // namespace tercet::conformance
