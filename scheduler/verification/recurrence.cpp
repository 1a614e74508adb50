#include "scheduler/verification/recurrence.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/kernels/recurrent_step.hpp"
#include "scheduler/direct.hpp"

namespace tercet {
namespace {

constexpr int kFirstStates = 2;
constexpr double kEpsilon = std::numeric_limits<float>::epsilon();

// The inputs in float64, where they can be changed.
class ExactStep {
 public:
  ExactStep(const Recurrence& op, std::span<const Tensor> inputs, const BackendPtr& cpu)
      : op_(op),
        cpu_(cpu),
        rows_(inputs[kFedInput].shape()[1]),
        units_(inputs[kFirstStates].shape()[2]) {
    for (const Tensor& input : inputs) {
      inputs_.push_back(input.type() == DataType::Bool ? input
                                                       : call(Cast{DataType::Double}, {input}));
    }
  }

  // The spread of the result as each gate's sum moves by its bound, and the rounding of the rest.
  Allowance allowance() const {
    const Tensor exact = call(op_, inputs_);
    const std::vector<double> scales = row_scales();
    const Tensor bounds = bounds_of_sums(scales);
    Allowance allowance{1, std::vector<double>(exact.size())};
    for (std::int64_t i = 0; i < exact.size(); ++i)
      allowance.margins[i] =
          32 * kEpsilon * (scales[i / units_ % rows_] + std::abs(reals_of(exact)[i]));
    for (int gate = 0; gate < gate_count(op_.cell); ++gate) {
      for (const double sign : {-1, 1}) {
        const Tensor moved = with_gate_moved(gate, sign, bounds);
        for (std::int64_t i = 0; i < exact.size(); ++i)
          allowance.margins[i] += std::abs(reals_of(moved)[i] - reals_of(exact)[i]);
      }
    }
    // Only an infinity or a NaN gives this, and then the results must be the same.
    std::ranges::replace_if(
        allowance.margins, [](double each) { return !std::isfinite(each); }, 0);
    return allowance;
  }

 private:
  Tensor call(const Operator& op, const std::vector<Tensor>& operands) const {
    return execute(op, operands, {}, cpu_);
  }
  Tensor magnitudes(const Tensor& x) const { return call(Unary{UnaryOp::Abs}, {x}); }

  // 1 more than the largest state.
  std::vector<double> row_scales() const {
    const Tensor largest = call(Reduce{ReduceOp::Max, {0, 2}}, {magnitudes(inputs_[kFirstStates])});
    std::vector<double> scales;
    for (const double each : reals_of(largest)) scales.push_back(1 + each);
    return scales;
  }

  Tensor bounds_of_sums(const std::vector<double>& scales) const {
    const Tensor hidden = call(Slice{0, 0, 1}, {inputs_[kFirstStates]});
    const Tensor products =
        call(MatMul{}, {magnitudes(hidden), magnitudes(inputs_[kRecurrentWeightsInput])});
    Tensor bounds = call(Binary{BinaryOp::Add}, {products, magnitudes(inputs_[kFedInput])});
    const double extra =
        extra_rows(op_) == 0
            ? 0
            : reals_of(call(Reduce{ReduceOp::Max}, {magnitudes(inputs_[kFirstStates + 1])}))[0];
    const std::int64_t width = bounds.size() / rows_;
    for (std::int64_t i = 0; i < bounds.size(); ++i) {
      double& bound = reals_of(bounds)[i];
      bound = share_of_sum(units_ + 2) * (bound + extra * scales[i / width]);
    }
    return bounds;
  }

  Tensor with_gate_moved(int gate, double sign, const Tensor& bounds) const {
    std::vector<Tensor> inputs = inputs_;
    const Tensor& fed = inputs[kFedInput] = packed_copy(inputs[kFedInput]);
    for (std::int64_t i = 0; i < fed.size(); ++i) {
      if (i / units_ % gate_count(op_.cell) == gate) reals_of(fed)[i] += sign * reals_of(bounds)[i];
    }
    return call(op_, inputs);
  }

  const Recurrence& op_;
  const BackendPtr& cpu_;
  std::int64_t rows_;
  std::int64_t units_;
  std::vector<Tensor> inputs_;
};

}  // namespace

StepsSideBySide side_by_side(std::span<const Tensor> inputs, const Tensor& result,
                             const BackendPtr& cpu) {
  const auto call = [&](const Operator& op, const std::vector<Tensor>& operands) {
    return execute(op, operands, {}, cpu);
  };
  const Dims& shape = result.shape();
  const std::int64_t steps = shape[1] - 1;
  const std::int64_t rows = steps * shape[2];
  const auto states_from = [&](std::int64_t first) {
    return call(Reshape{{shape[0], 1, rows, shape[3]}},
                {call(Slice{1, first, first + steps}, {result})});
  };
  StepsSideBySide one{{inputs.begin(), inputs.end()},
                      call(Concat{1}, {states_from(0), states_from(1)})};
  one.inputs[kFedInput] = call(Reshape{{1, rows, -1}}, {inputs[kFedInput]});
  // The first step must have started from what it was given.
  const Tensor given = call(Unsqueeze{{1}}, {inputs[kFirstStates]});
  one.inputs[kFirstStates] = call(Reshape{{shape[0], rows, shape[3]}},
                                  {call(Concat{1}, {given, call(Slice{1, 1, steps}, {result})})});
  if (inputs.back().type() == DataType::Bool)
    one.inputs.back() = call(Reshape{{1, rows}}, {inputs.back()});
  return one;
}

Allowance allowance_for_one_step(const Recurrence& op, std::span<const Tensor> inputs,
                                 const BackendPtr& cpu) {
  return inputs[kFedInput].size() == 0 ? Allowance() : ExactStep(op, inputs, cpu).allowance();
}

}  // namespace tercet
