// The wider bounds of what a session may do for speed. docs/accuracy.md publishes them.
#include <algorithm>
#include <cmath>

#include "conformance/reference/families.hpp"

namespace tercet::conformance {
namespace {

constexpr double kHalfRounding = 0x1p-11;
constexpr double kFloatRounding = 0x1p-24;
constexpr double kHalfUnderflow = 0x1p-25;
constexpr double kWinogradRoundings = 128;

// What is not finite decides its own outputs, and counts for nothing in the others' bounds.
Array magnitudes_of(const Array& x) {
  Array magnitudes(TensorInfo{DataType::Float, x.shape()});
  for (std::int64_t i = 0; i < x.size(); ++i) {
    const double value = x.real(i);
    magnitudes.set(i, from_real(DataType::Float, std::isfinite(value) ? std::abs(value) : 0));
  }
  return magnitudes;
}

void allow_half_sums(const Operator& op, const Inputs& inputs, Expected& expected) {
  Inputs magnitudes;
  for (const Array& input : inputs) magnitudes.push_back(magnitudes_of(input));
  const std::vector<double> totals = reference(op, magnitudes).unrounded;
  const std::int64_t terms = std::holds_alternative<MatMul>(op)
                                 ? inputs[0].shape().back()
                                 : inputs[1].size() / inputs[1].shape()[0];
  const auto roundings = static_cast<double>(std::min(terms, kLongestHalfSum) + 1);
  for (std::size_t i = 0; i < totals.size(); ++i) {
    expected.margins[i] +=
        roundings * kHalfRounding * totals[i] + static_cast<double>(terms) * kHalfUnderflow;
  }
}

void allow_half_sigmoid(Expected& expected) {
  expected.rule = Rule::Sum;
  for (const double value : expected.unrounded)
    expected.margins.push_back(4 * kHalfRounding * value + 0x1p-14);
}

// Of each output: the largest input in its window, in any channel.
Array largest_in_windows(const Convolution& op, const Array& x, const Dims& weights) {
  const Array pixels = evaluate(Reduce{ReduceOp::Max, {1}, true}, {x}).values;
  const Pool pool{PoolOp::Max,   weights.slice(2, weights.size()),
                  op.strides,    op.dilations,
                  op.pads_begin, op.pads_end};
  return evaluate(pool, {pixels}).values;
}

void allow_winograd(const Convolution& op, const Inputs& inputs, bool is_half, Expected& expected) {
  const Array x = magnitudes_of(inputs[0]);
  const Array weights = magnitudes_of(inputs[1]);
  const Array windows = largest_in_windows(op, x, weights.shape());
  const double largest = evaluate(Reduce{ReduceOp::Max}, {x}).values.real(0);
  const std::int64_t filters = weights.shape()[0];
  const std::int64_t pixels = windows.size() / x.shape()[0];
  std::vector<double> filter_sums(filters);
  for (std::int64_t i = 0; i < weights.size(); ++i)
    filter_sums[i / (weights.size() / filters)] += weights.real(i);

  const double contrast = is_half ? kHalfWinogradContrast : kWinogradContrast;
  const double error = kWinogradRoundings * (is_half ? kHalfRounding : kFloatRounding);
  for (std::int64_t i = 0; i < expected.values.size(); ++i) {
    const double own = std::max(windows.real(i / pixels / filters * pixels + i % pixels), 0.0);
    expected.margins[i] +=
        error * std::min(contrast * own, largest) * filter_sums[i / pixels % filters];
  }
}

}  // namespace

Expected reference(const Operator& op, const std::vector<Array>& inputs, FastMath fast_math) {
  Expected expected = reference(op, inputs);
  const bool is_half = fast_math.half_arithmetic && inputs[0].type() == DataType::Float16;
  const auto* convolution = std::get_if<Convolution>(&op);
  if (is_half && (convolution != nullptr || std::holds_alternative<MatMul>(op)))
    allow_half_sums(op, inputs, expected);
  if (is_half && op == Operator(Activation{ActivationOp::Sigmoid})) allow_half_sigmoid(expected);
  if (fast_math.winograd && convolution != nullptr)
    allow_winograd(*convolution, inputs, is_half, expected);
  return expected;
}

}  // namespace tercet::conformance
