#include "scheduler/verification/allowance.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/kernels/element_op.hpp"
#include "scheduler/direct.hpp"
#include "scheduler/verification/recurrence.hpp"

namespace tercet {
namespace {

using FloatLimits = std::numeric_limits<float>;

// Of finite terms only: infinite ones give the same result in any order.
bool overflows(double range) { return range > FloatLimits::max() / 4 && !std::isinf(range); }

class Bounds {
 public:
  Bounds(std::span<const Tensor> inputs, const Tensor& result, const BackendPtr& cpu)
      : inputs_(inputs), result_(result), cpu_(cpu) {}

  // These are exact, or round once.
  template <class Op>
  requires MovesElements<Op> || GivesIntegers<Op> ||
      OneOf<Op, Cast, Dequantize, ScatterElements, ScatterNd>
          Allowance operator()(const Op& /*op*/) const {
    return {};
  }

  Allowance operator()(const Unary& op) const { return of_table(op); }
  Allowance operator()(const Binary& op) const { return of_table(op); }

  Allowance operator()(const MatMul& op) const { return of_sum(op, inputs_[0].shape().back()); }
  Allowance operator()(const Convolution& op) const { return of_sum(op, taps() + 1); }
  // It has no float64 form. Float32 is near enough for a sum of magnitudes.
  Allowance operator()(const BlockedConvolution& op) const {
    std::vector<Tensor> magnitudes;
    for (const Tensor& input : inputs_)
      magnitudes.push_back(call(Cast{DataType::Float}, {magnitudes_of(input)}));
    const Tensor totals = magnitudes_of(call(op, magnitudes));
    return of_terms(taps() + 1, totals, totals);
  }

  Allowance operator()(const Recurrence& op) const {
    return allowance_for_one_step(op, inputs_, cpu_);
  }

  // As if any segment might hold every entry.
  Allowance operator()(const SegmentMatMul& op) const { return of_sum(op, inputs_[0].size()); }
  Allowance operator()(const SegmentReduce& op) const {
    return op.op == SegmentOp::Sum ? of_sum(op, inputs_[0].shape()[0]) : Allowance();
  }

  Allowance operator()(const CumulativeSum& op) const {
    const Dims& shape = result_.shape();
    return of_sum(op, shape[op.axis < 0 ? op.axis + shape.size() : op.axis]);
  }

  Allowance operator()(const Pool& op) const {
    return op.op == PoolOp::Average ? of_sum(op, op.window.product()) : Allowance();
  }

  Allowance operator()(const Reduce& op) const {
    if (op.op == ReduceOp::Min || op.op == ReduceOp::Max) return {};
    const std::int64_t terms = inputs_[0].size() / result_.size();
    if (op.op != ReduceOp::Product) return of_sum(op, terms);
    const Tensor factors = magnitudes_of(inputs_[0]);
    return of_terms(terms, call(op, {factors}), range_of_products(op, factors));
  }

  // Cubic weights may be negative, so the largest element stands for every term.
  Allowance operator()(const Resize& op) const {
    if (op.interpolation == Interpolation::Nearest) return {};
    constexpr std::int64_t kTaps = 64;
    const Tensor largest = largest_along({}, inputs_[0]);
    const std::int64_t widening = op.antialias ? inputs_[0].size() / result_.size() + 1 : 1;
    return of_terms(kTaps * widening, largest, largest);
  }

  Allowance operator()(const Normalize& op) const {
    constexpr double kOfLargestInRow = 2 * 1e-5;
    const Tensor largest = largest_along(op.axes, result_);
    Allowance allowance{1};
    for (const double each : reals_of(largest)) allowance.margins.push_back(kOfLargestInRow * each);
    return allowance;
  }

  // One bound for all the formulas. Some cancel, or magnify x's rounding, until they level off.
  Allowance operator()(const Activation& op) const {
    const auto is_its_row = [&](const ElementOpRow& row) {
      return row.descriptor() == Operator(op);
    };
    if (std::ranges::any_of(element_ops(), is_its_row)) return of_table(op);
    const Tensor x = magnitudes_of(inputs_[0]);
    const Tensor y = magnitudes_of(result_);
    Allowance allowance{1};
    for (std::int64_t i = 0; i < y.size(); ++i) {
      const double units = 24 * reals_of(y)[i] + 8 * std::min(reals_of(x)[i], 10.0);
      allowance.margins.push_back(units * FloatLimits::epsilon() + FloatLimits::min());
    }
    return allowance;
  }

 private:
  Tensor call(const Operator& op, const std::vector<Tensor>& operands) const {
    return execute(op, operands, {}, cpu_);
  }

  Tensor magnitudes_of(const Tensor& x) const {
    return call(Unary{UnaryOp::Abs}, {call(Cast{DataType::Double}, {x})});
  }

  // The largest finite magnitude along `axes`, for each element of the result.
  Tensor largest_along(const Dims& axes, const Tensor& x) const {
    const Tensor magnitudes = magnitudes_of(x);
    for (double& each : reals_of(magnitudes)) each = std::isfinite(each) ? each : 0;
    const Tensor largest = call(Reduce{ReduceOp::Max, axes, true}, {magnitudes});
    return packed_copy(call(Expand{result_.shape()}, {largest}));
  }

  std::int64_t taps() const { return inputs_[1].size() / inputs_[1].shape()[0]; }

  Allowance of_table(const Operator& op) const {
    for (const ElementOpRow& row : element_ops()) {
      if (row.descriptor() != op || row.ulps.gpu == 0) continue;
      return {result_.type() == DataType::Float ? row.ulps.gpu + std::max(row.ulps.cpu, 1) : 2};
    }
    return {};
  }

  Allowance of_sum(const Operator& op, std::int64_t terms) const {
    std::vector<Tensor> magnitudes;
    for (const Tensor& input : inputs_)
      magnitudes.push_back(kFloats.contains(input.type()) ? magnitudes_of(input) : input);
    const Tensor totals = call(op, magnitudes);
    return of_terms(terms, totals, totals);
  }

  // `ranges` says how far from 1 a partial result can be, at most.
  static Allowance of_terms(std::int64_t terms, const Tensor& magnitudes, const Tensor& ranges) {
    if (terms == 0) return {};
    const double share = share_of_sum(terms);
    Allowance allowance{1};
    for (std::int64_t i = 0; i < magnitudes.size(); ++i) {
      allowance.margins.push_back(overflows(reals_of(ranges)[i]) ? Allowance::kAnyResult
                                                                 : share * reals_of(magnitudes)[i]);
    }
    return allowance;
  }

  // The larger of the product of the factors above 1, and of the reciprocals of those below.
  Tensor range_of_products(const Operator& op, const Tensor& magnitudes) const {
    constexpr double kBeyondFloats = 1e300;
    std::vector<Tensor> products;
    for (const bool is_above : {true, false}) {
      const Tensor factors = packed_copy(magnitudes);
      for (double& factor : reals_of(factors))
        factor = std::isnormal(factor) ? std::max(is_above ? factor : 1 / factor, 1.0) : 1;
      products.push_back(call(op, {factors}));
    }
    Tensor ranges = call(Binary{BinaryOp::Maximum}, products);
    for (double& range : reals_of(ranges)) range = std::min(range, kBeyondFloats);
    return ranges;
  }

  std::span<const Tensor> inputs_;
  const Tensor& result_;
  const BackendPtr& cpu_;
};

}  // namespace

std::span<double> reals_of(const Tensor& packed) {
  return {reinterpret_cast<double*>(Internal::state(packed).buffer->host_data()),
          static_cast<std::size_t>(packed.size())};
}

double share_of_sum(std::int64_t terms) {
  return 2 * 4 * std::sqrt(static_cast<double>(terms)) * FloatLimits::epsilon();
}

Allowance allowance_for(const Operator& op, std::span<const Tensor> inputs, const Tensor& result,
                        const BackendPtr& cpu) {
  return kFloats.contains(result.type()) ? std::visit(Bounds(inputs, result, cpu), op)
                                         : Allowance();
}

}  // namespace tercet
