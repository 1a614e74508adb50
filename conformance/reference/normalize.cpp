// The reference for softmax and the norms, straight from their formulas.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "conformance/reference/families.hpp"
#include "conformance/reference/rows.hpp"

namespace tercet::conformance {
namespace {

// Of the largest finite magnitude in a row of results.
constexpr double kTolerance = 1e-5;
constexpr double kFloat64Tolerance = 1e-13;

template <class Real>
Real sum_of(const std::vector<Real>& terms) {
  return std::accumulate(terms.begin(), terms.end(), Real{0});
}

template <class Real>
void take_softmax(std::vector<Real>& row, bool as_logarithm) {
  const Real greatest = *std::max_element(row.begin(), row.end());
  std::vector<Real> exponentials(row.size());
  for (std::size_t i = 0; i < row.size(); ++i) exponentials[i] = std::exp(row[i] - greatest);
  const Real total = sum_of(exponentials);
  const Real log_total = std::log(total);
  for (std::size_t i = 0; i < row.size(); ++i) {
    row[i] = as_logarithm ? row[i] - greatest - log_total : exponentials[i] / total;
  }
}

template <class Real>
void take_norm(std::vector<Real>& row, bool is_centred, Real epsilon) {
  const auto count = static_cast<Real>(row.size());
  // The second round takes away what the first mean lost to rounding.
  for (int round = 0; is_centred && round < 2; ++round) {
    const Real mean = sum_of(row) / count;
    for (Real& term : row) term -= mean;
  }
  const Real squares = std::inner_product(row.begin(), row.end(), row.begin(), Real{0});
  const Real deviation = std::sqrt(squares / count + epsilon);
  for (Real& term : row) term /= deviation;
}

template <class Real>
Expected normalize(const Normalize& op, const Inputs& inputs, double tolerance) {
  const Array& x = inputs[0];
  const Array scale = inputs.size() > 1 ? broadcast(inputs[1], x.shape()) : Array();
  const Array bias = inputs.size() > 2 ? broadcast(inputs[2], x.shape()) : Array();
  const RowPositions rows(x.shape(), op.axes);
  std::vector<Precise> exact(x.size());
  std::vector<double> margins(x.size());
  std::vector<Real> row(rows.steps.size());
  for (const std::int64_t start : rows.starts) {
    for (std::size_t i = 0; i < row.size(); ++i) row[i] = x.real(start + rows.steps[i]);
    if (op.op == NormalizeOp::Softmax || op.op == NormalizeOp::LogSoftmax) {
      take_softmax(row, op.op == NormalizeOp::LogSoftmax);
    } else {
      take_norm<Real>(row, op.op == NormalizeOp::LayerNorm, op.epsilon);
    }
    double largest = 0;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::int64_t position = start + rows.steps[i];
      if (inputs.size() > 1) row[i] *= scale.real(position);
      if (inputs.size() > 2) row[i] += bias.real(position);
      exact[position] = row[i];
      if (std::isfinite(row[i])) largest = std::max<double>(largest, std::abs(row[i]));
    }
    for (const std::int64_t step : rows.steps) margins[start + step] = tolerance * largest;
  }
  return within_margins(x.info(), exact, margins);
}

}  // namespace

Expected evaluate(const Normalize& op, const Inputs& inputs) {
  if (inputs[0].size() == 0) return {inputs[0]};
  return inputs[0].type() == DataType::Double ? normalize<Precise>(op, inputs, kFloat64Tolerance)
                                              : normalize<double>(op, inputs, kTolerance);
}

}  // namespace tercet::conformance
