// A dynamically quantised product takes ten small dispatches to find its input's range, round it
// and scale the sums. For a token's one row, BlockQuantizedMatMul does all that in one.
#include "core/kernels/quantized_weights.hpp"
#include "core/operators/definition.hpp"
#include "scheduler/passes/passes.hpp"
#include "scheduler/passes/patterns.hpp"
#include "scheduler/passes/rewriter.hpp"

namespace tercet {
namespace {

class DynamicProductFinder : Patterns {
 public:
  explicit DynamicProductFinder(const Program& program) : Patterns(program), rewriter_(program) {}

  // cast(integer_matmul(quantize(x, step, zero), weights, zero, zeros)) * (step * scales)
  Program apply() {
    return rewriter_.apply([this](int value, const Operation& /*call*/) {
      const std::span<const int> scaled = operands_of(value, Binary{BinaryOp::Multiply});
      if (scaled.empty() || type_at(value) != DataType::Float) return Tensor();
      const std::span<const int> sums = operands_of(scaled[0], Cast{DataType::Float});
      const std::span<const int> steps = operands_of(scaled[1], Binary{BinaryOp::Multiply});
      if (sums.empty() || steps.empty()) return Tensor();
      const std::span<const int> factors = operands_of(sums[0], IntegerMatMul{});
      if (factors.size() != 4 || !is_same(shape_at(sums[0]), shape_at(value))) return Tensor();
      const std::span<const int> rounded = operands_of(factors[0], Quantize{});
      const bool suits = !rounded.empty() && rounded[1] == steps[0] &&
                         rounded[2] == behind_reshapes(factors[2]) && is_dynamic(rounded) &&
                         is_one_row(rounded[0]) && are_weights(factors[1], {steps[1], factors[3]});
      return suits ? rewriter_.reshape(record(rounded[0], factors[1], steps[1], factors[3]),
                                       shape_at(value))
                   : Tensor();
    });
  }

 private:
  int behind_reshapes(int value) const {
    while (writer_as<Reshape>(value) != nullptr) value = operand_of(value);
    return value;
  }

  // Whether these operands of a Quantize are DynamicQuantizeLinear's. No other node of a model
  // computes a step by divide_rounded.
  bool is_dynamic(std::span<const int> operands) const {
    const auto behind = [this](int value, const Operator& op, int operand) {
      const std::span<const int> all =
          value == kNoValue ? std::span<const int>() : operands_of(value, op);
      return all.empty() ? kNoValue : all[operand];
    };
    const int units = behind(behind(operands[1], Where{}, 2), Binary{BinaryOp::Multiply}, 0);
    const int range = behind(units, Binary{BinaryOp::DivideRounded}, 0);
    const int low = behind(range, Binary{BinaryOp::Subtract}, 1);
    const int least = behind(low, Binary{BinaryOp::Minimum}, 0);
    if (least == kNoValue ||
        behind_reshapes(operand_of(behind_reshapes(least))) != behind_reshapes(operands[0]))
      return false;
    const std::span<const int> zero = operands_of(operands[2], Quantize{});
    return !zero.empty() && behind(zero[0], Unary{UnaryOp::Neg}, 0) == low &&
           zero[1] == operands[1];
  }

  bool is_one_row(int value) const {
    const Shape& shape = shape_at(value);
    return shape.size() > 0 && shape.is_fixed() && shape.product() == shape.back() &&
           shape.back() > 0 && shape.back() <= kMostDynamicDepth;
  }

  // A constant matrix, whose parameters vary only by column.
  bool are_weights(int codes, std::initializer_list<int> parameters) const {
    const auto is_by_column = [this](int value) {
      const Shape& shape = shape_at(value);
      return rewriter_.is_precomputed(value) && shape.is_fixed() &&
             (shape.size() == 0 || shape.product() == shape.back());
    };
    return rewriter_.is_precomputed(codes) && rank_at(codes) == 2 && shape_at(codes).is_fixed() &&
           std::ranges::all_of(parameters, is_by_column);
  }

  Tensor record(int row, int codes, int scales, int zero_points) {
    const Extent depth = shape_at(codes)[0];
    const Extent columns = shape_at(codes)[1];
    const auto by_column = [&](int value) {
      return rewriter_.record(expand_to({columns, 1}),
                              {rewriter_.reshape(rewriter_[value], {-1, 1})});
    };
    std::vector<Tensor> operands{
        rewriter_.reshape(rewriter_[row], {1, depth}),
        rewriter_.reshape(rewriter_.record(Transpose{{1, 0}}, {rewriter_[codes]}),
                          {columns, 1, depth}),
        by_column(scales)};
    if (type_at(codes) != DataType::Int8 || bits_at(behind_reshapes(zero_points)) != 0)
      operands.push_back(rewriter_.record(Cast{DataType::Float}, {by_column(zero_points)}));
    return rewriter_.record(BlockQuantizedMatMul{8, RowRounding::Dynamic}, operands);
  }

  Rewriter rewriter_;
};

}  // namespace

void join_dynamic_products(Program& program) {
  if (has_operation_of<IntegerMatMul>(program)) program = DynamicProductFinder(program).apply();
}

}  // namespace tercet
