// A QDQ model says in floats what is meant to run in integers: each product reads dequantised
// operands. Scales that do not vary along the summed axes can be taken out of the sum.
#include <algorithm>
#include <optional>

#include "core/operators/definition.hpp"
#include "scheduler/passes/passes.hpp"
#include "scheduler/passes/rewriter.hpp"

namespace tercet {
namespace {

// A longer sum of products of two differences could wrap.
constexpr std::int64_t kMaxDepth = INT32_MAX / (255 * 255);
// Bounds the search behind each operand, so that the pass takes linear time.
constexpr std::size_t kMaxSteps = 16;

// The operands of Quantize and Dequantize.
enum Operand : std::uint8_t { kValues, kScale, kZeroPoint };

// 8-bit values that were dequantised, and then went through some views.
struct Dequantized {
  const Operation* dequantize;
  std::vector<const Operation*> steps;
};

// A product's operand. The scale and the zero point have the values' rank, or rank 0.
struct Factor {
  Tensor values;
  Tensor scale;
  Tensor zero_point;

  bool varies_along(int axis) const {
    const auto varies = [axis](const Tensor& x) { return x.rank() > 0 && shape_of(x)[axis] != 1; };
    return varies(scale) || varies(zero_point);
  }
  bool is_per_tensor() const { return scale.rank() == 0 && zero_point.rank() == 0; }
};

std::optional<Dequantized> dequantized_at(const Program& program, int value) {
  std::vector<const Operation*> steps;
  const Operation* call = program.writer_of(value);
  while (call != nullptr && is_view_operator(call->op()) && steps.size() < kMaxSteps) {
    steps.insert(steps.begin(), call);
    value = call->operands[0];
    call = program.writer_of(value);
  }
  if (call == nullptr || !std::holds_alternative<Dequantize>(call->op())) return std::nullopt;
  const SymbolicInfo& values = program.values[call->operands[kValues]].info;
  if (!kByteIntegers.contains(values.type) || values.shape != program.values[value].info.shape)
    return std::nullopt;
  return Dequantized{call, std::move(steps)};
}

class IntegerRules {
 public:
  explicit IntegerRules(const Program& program) : program_(program), rewriter_(program) {}

  Program apply() {
    return rewriter_.apply([this](int value, const Operation& call) {
      const SymbolicInfo& result = program_.values[value].info;
      if (result.type == DataType::Double || result.shape.product() == 0) return Tensor();
      if (std::holds_alternative<MatMul>(call.op())) return matmul(call, result);
      if (std::holds_alternative<Convolution>(call.op())) return convolution(call, result);
      return std::holds_alternative<Gather>(call.op()) ? lookup(call) : Tensor();
    });
  }

 private:
  // An embedding table stays in 8 bits.
  Tensor lookup(const Operation& call) {
    if (!rewriter_.is_precomputed(call.operands[0])) return {};
    const std::optional<Factor> table = factor_at(call.operands[0]);
    if (!table || !table->is_per_tensor()) return {};
    const Tensor rows =
        rewriter_.record(call.symbolic_op(), {table->values, rewriter_[call.operands[1]]});
    return rewriter_.record(Dequantize{}, {rows, table->scale, table->zero_point});
  }

  Tensor matmul(const Operation& call, const SymbolicInfo& result) {
    const std::optional<Factor> a = factor_at(call.operands[0]);
    const std::optional<Factor> b = factor_at(call.operands[1]);
    if (!a || !b || shape_of(a->values).back() > kMaxDepth) return {};
    const int a_rank = a->values.rank();
    const int b_rank = b->values.rank();
    if (a->varies_along(a_rank - 1) || b->varies_along(std::max(b_rank - 2, 0))) return {};

    const Tensor sums =
        rewriter_.record(IntegerMatMul{}, {a->values, b->values, a->zero_point, b->zero_point});
    Tensor scale = product_of_scales(a->scale, b->scale);
    // A vector's axis is missing from the result.
    if (scale.rank() > 0 && std::min(a_rank, b_rank) == 1) {
      scale = rewriter_.record(Squeeze{{a_rank == 1 ? -2 : -1}}, {scale});
    }
    return as_type(scaled(sums, scale), result.type);
  }

  Tensor convolution(const Operation& call, const SymbolicInfo& result) {
    const std::optional<Factor> x = factor_at(call.operands[0]);
    const std::optional<Factor> weights = factor_at(call.operands[1]);
    if (!x || !weights || !x->is_per_tensor()) return {};
    const int rank = result.shape.size();
    if (shape_of(weights->values).slice(1, rank).product() > kMaxDepth) return {};
    for (int axis = 1; axis < rank; ++axis) {
      if (weights->varies_along(axis)) return {};
    }

    const auto per_channel = [&](const Tensor& values) {
      Shape shape = Shape::filled(rank - 1, 1);
      shape[0] = count_of(values);
      return rewriter_.reshape(values, shape);
    };
    Tensor sums = rewriter_.record(
        IntegerConvolution{std::get<Convolution>(call.op())},
        {x->values, weights->values, x->zero_point, rewriter_.reshape(weights->zero_point, {-1})});
    const Tensor steps = bias_in_steps(call);
    if (steps.defined()) sums = rewriter_.record(Binary{BinaryOp::Add}, {sums, per_channel(steps)});
    Tensor y = scaled(sums, per_channel(product_of_scales(x->scale, weights->scale)));
    if (call.operands.size() > 2 && !steps.defined()) {
      const Tensor bias = per_channel(as_type(rewriter_[call.operands[2]], DataType::Float));
      y = rewriter_.record(Binary{BinaryOp::Add}, {y, bias});
    }
    return as_type(y, result.type);
  }

  // Quantisers give a bias as int32 at the scale of the sums, which can then start from it.
  Tensor bias_in_steps(const Operation& convolution) {
    const auto dequantize = [&](std::size_t operand) -> const Operation* {
      const Operation* call = operand < convolution.operands.size()
                                  ? program_.writer_of(convolution.operands[operand])
                                  : nullptr;
      return call != nullptr && std::holds_alternative<Dequantize>(call->op()) ? call : nullptr;
    };
    const Operation* bias = dequantize(2);
    if (dequantize(0) == nullptr || dequantize(1) == nullptr || bias == nullptr) return {};
    const auto x_scale = constants<float>(dequantize(0)->operands[kScale]);
    const auto weight_scales = constants<float>(dequantize(1)->operands[kScale]);
    const auto scales = constants<float>(bias->operands[kScale]);
    const auto zero_points = constants<std::int32_t>(bias->operands[kZeroPoint]);
    const auto steps = constants<std::int32_t>(bias->operands[kValues]);
    const Shape& weights = info_at(convolution.operands[1]).shape;
    const std::int64_t room =
        INT32_MAX - weights.slice(1, weights.size()).product().pinned() * 255 * 255;
    const auto is_product = [&](float scale, float each) { return scale == x_scale[0] * each; };
    const bool suits =
        x_scale.size() == 1 && !scales.empty() && !zero_points.empty() && !steps.empty() &&
        std::ranges::equal(scales, weight_scales, is_product) &&
        std::ranges::all_of(zero_points, [](std::int32_t each) { return each == 0; }) &&
        std::ranges::all_of(steps, [&](std::int64_t each) { return std::abs(each) <= room; });
    return suits ? rewriter_[bias->operands[kValues]] : Tensor();
  }

  // Empty unless the value is a constant of this type, or a reshape of one.
  template <class T>
  std::vector<T> constants(int value) const {
    const Operation* call = program_.writer_of(value);
    if (call != nullptr && std::holds_alternative<Reshape>(call->op())) value = call->operands[0];
    const auto* constant = std::get_if<Tensor>(&program_.values[value].source);
    if (constant == nullptr || constant->type() != data_type_of<T>()) return {};
    return constant->to_vector<T>();
  }

  std::optional<Factor> factor_at(int value) {
    const std::optional<Dequantized> source = dequantized_at(program_, value);
    if (!source || info_at(value).shape.product() == 0) return std::nullopt;
    Factor factor{replayed(*source, rewriter_[source->dequantize->operands[kValues]]),
                  parameter_of(*source, kScale), parameter_of(*source, kZeroPoint)};
    if (!factor.scale.defined() || !factor.zero_point.defined()) return std::nullopt;
    return factor;
  }

  // The scale or the zero point after the views, with extent 1 along each axis on which it repeats.
  // Undefined if strides cannot tell which those are, as for blocks.
  Tensor parameter_of(const Dequantized& source, Operand which) {
    const Tensor& parameter = rewriter_[source.dequantize->operands[which]];
    if (count_of(parameter) == 1) return rewriter_.reshape(parameter, {});
    const Shape& shape = info_at(source.dequantize->operands[kValues]).shape;
    SymbolicView view = broadcast_to(SymbolicView::dense(info_of(parameter)), shape);
    for (const Operation* step : source.steps) {
      const std::optional<SymbolicView> next = output_as_view(step->symbolic_op(), view);
      if (!next) return {};
      view = *next;
    }
    Tensor result = replayed(source, rewriter_.record(expand_to(shape), {parameter}));
    for (int axis = 0; axis < view.rank(); ++axis) {
      if (view.strides[axis] == 0) result = rewriter_.record(Slice{axis, 0, 1}, {result});
    }
    return count_of(result) == 1 ? rewriter_.reshape(result, {}) : result;
  }

  Tensor replayed(const Dequantized& source, Tensor x) {
    for (const Operation* step : source.steps) x = rewriter_.record(step->symbolic_op(), {x});
    return x;
  }

  Tensor product_of_scales(const Tensor& first, const Tensor& second) {
    return rewriter_.record(Binary{BinaryOp::Multiply},
                            {as_type(first, DataType::Float), as_type(second, DataType::Float)});
  }

  Tensor scaled(const Tensor& sums, const Tensor& scale) {
    return rewriter_.record(Binary{BinaryOp::Multiply}, {as_type(sums, DataType::Float), scale});
  }

  Tensor as_type(const Tensor& x, DataType type) {
    return x.type() == type ? x : rewriter_.record(Cast{type}, {x});
  }

  const SymbolicInfo& info_at(int value) const { return program_.values[value].info; }

  const Program& program_;
  Rewriter rewriter_;
};

}  // namespace

void use_integer_products(Program& program) {
  const auto reads_bytes = [&](const Operation& call) {
    return dequantized_at(program, call.operands[0]).has_value();
  };
  if (has_operation_of<MatMul, Convolution, Gather>(program, reads_bytes))
    program = IntegerRules(program).apply();
}

}  // namespace tercet
