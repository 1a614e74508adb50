#include "scheduler/verification/allowance.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/kernels/element_op.hpp"
#include "core/kernels/quantized_weights.hpp"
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
      OneOf<Op, Cast, CastBits, Dequantize, ScatterElements, ScatterNd>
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

  // An error in a score changes its weight by that share.
  Allowance operator()(const Attention& op) const {
    constexpr double kRoundings = 32;
    const double largest_score =
        std::abs(op.scale) * longest_row(inputs_[0]) * longest_row(inputs_[1]);
    const double score_error =
        share_of_sum(inputs_[0].shape().back()) * largest_score +
        FloatLimits::epsilon() * (kRoundings + 4 * largest_score + 2 * largest_bias());
    const double share = 2 * score_error + 2 * share_of_sum(inputs_[1].shape()[2]);
    std::vector<Tensor> operands(inputs_.begin(), inputs_.end());
    operands[2] = call(Unary{UnaryOp::Abs}, {operands[2]});
    const Tensor means = magnitudes_of(call(op, operands));
    Allowance allowance{1};
    for (const double mean : reals_of(means))
      allowance.margins.push_back(share * mean + FloatLimits::min());
    return allowance;
  }

  // Each term is taken at the largest of its row, to which a rounding of `a` is in proportion.
  // Those roundings add up as a random walk does.
  Allowance operator()(const BlockQuantizedMatMul& op) const {
    const Tensor& codes = inputs_[1];
    const Tensor scales = magnitudes_of(inputs_[2]);
    const Tensor reach = call(
        Unary{UnaryOp::Sqrt},
        {call(Reduce{ReduceOp::Sum, {1}}, {call(Binary{BinaryOp::Multiply}, {scales, scales})})});
    const double widest =
        inputs_.size() > 3 ? 2 * widest_code(op) + largest_finite(inputs_[3]) : widest_code(op);
    const std::int64_t depth = inputs_[0].shape()[1];
    const double share = share_of_sum(depth) * std::sqrt(static_cast<double>(depth)) +
                         (op.rounding == RowRounding::AllowedByBlock ? 4.0 / 254 : 0);
    const double factor =
        share * widest * std::sqrt(static_cast<double>(codes.shape()[2]) * 8 / op.bits);
    const Tensor totals = call(Binary{BinaryOp::Multiply}, {largest_along({1}, inputs_[0]), reach});
    Allowance allowance{1};
    for (const double total : reals_of(totals)) allowance.margins.push_back(factor * total);
    return allowance;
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

  double largest_finite(const Tensor& x, double limit = std::numeric_limits<double>::max()) const {
    const Tensor magnitudes = magnitudes_of(x);
    double largest = 0;
    for (const double each : reals_of(magnitudes))
      largest = each <= limit ? std::max(largest, each) : largest;
    return largest;
  }

  // In Euclid's measure.
  double longest_row(const Tensor& x) const {
    const Tensor terms = magnitudes_of(x);
    return std::sqrt(largest_finite(
        call(Reduce{ReduceOp::Sum, {-1}}, {call(Binary{BinaryOp::Multiply}, {terms, terms})})));
  }

  // Of an attention's mask, where that rounds the scores that count. A vast one swallows them.
  double largest_bias() const {
    constexpr double kVast = 0x1p40;
    if (inputs_.size() < 4 || inputs_[3].type() != DataType::Float || inputs_[3].rank() == 0 ||
        inputs_[3].size() == 0)
      return 0;
    return largest_finite(call(Reduce{ReduceOp::Max, {-1}}, {inputs_[3]}), kVast);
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
