// Sum and its kin, and the arg operators.
#include <array>
#include <limits>

#include "core/base/fail.hpp"
#include "core/operators/families.hpp"

namespace tercet::operators {
namespace {

using AxisSet = std::bitset<kMaxRank>;

struct ReduceRow {
  Reduction reduction;
  TypeSet types;
  double of_nothing;
};

const ReduceRow& reduce_row(ReduceOp op) {
  using Limits = std::numeric_limits<double>;
  static constexpr std::array<ReduceRow, 5> kRows{{
      {Reduction::Sum, kNumbers, 0},
      {Reduction::Mean, kFloats | kComplex, Limits::quiet_NaN()},
      {Reduction::Product, kNumbers, 1},
      {Reduction::Min, kOrdered, Limits::infinity()},
      {Reduction::Max, kOrdered, -Limits::infinity()},
  }};
  const auto number = static_cast<std::size_t>(op);
  if (number >= kRows.size()) reject("ReduceOp has no value {}", static_cast<int>(op));
  return kRows[number];
}

AxisSet reduced_axes(const Reduce& op, int rank) {
  return op.axes.empty() ? AxisSet().set() : resolve_axes(op.axes, rank);
}

AxisSet reduced_axes(const ArgMinMaxDescriptor& op, int rank) {
  return AxisSet().set(resolve_axis(op.axis, rank));
}

Shape reduced_shape(const Shape& shape, AxisSet reduced, bool keepdims) {
  Shape result;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (!reduced[axis] || keepdims) result.push_back(reduced[axis] ? 1 : shape[axis]);
  }
  return result;
}

Launches lower_reduction(ReducePrimitive primitive, const View& x, AxisSet reduced,
                         const View& output) {
  Dims order;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!reduced[axis]) order.push_back(axis);
  }
  const int first_reduced = order.size();
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (reduced[axis]) order.push_back(axis);
  }

  View input = permuted(x, order);
  const int reduced_rank = coalesce({&input, 1}, first_reduced, input.rank());
  const int kept_rank = coalesce({&input, 1}, 0, first_reduced);
  if (reduced_rank == 0) {
    input.shape.push_back(1);
    input.strides.push_back(1);
  }
  primitive.reduced_rank = input.rank() - kept_rank;
  return only({{primitive, {input}, *reshaped(output, input.shape.slice(0, kept_rank))}, {0}});
}

}  // namespace

SymbolicInfo infer(const Reduce& op, Infos inputs) {
  expect_input_count(inputs, 1);
  const SymbolicInfo& x = inputs[0];
  expect_type("x", x.type, reduce_row(op.op).types);
  return {x.type, reduced_shape(x.shape, reduced_axes(op, x.shape.size()), op.keepdims)};
}

Launches lower(const Reduce& op, Views inputs, const View& output) {
  const ReduceRow& row = reduce_row(op.op);
  const View& x = inputs[0];
  if (x.size() == 0 && op.op == ReduceOp::Mean && kComplex.contains(x.type)) {
    // 0 / 0 has NaN in both parts, as in NumPy, which no constant does.
    Expression expression;
    const int zero = expression.constant(x.type, 0);
    const int result = expression.binary(ElementOp::Divide, zero, zero);
    return only(map_launch(std::move(expression), result, {}, output));
  }
  if (x.size() == 0) return only(fill_launch(row.of_nothing, output));
  return lower_reduction({row.reduction}, x, reduced_axes(op, x.rank()), output);
}

SymbolicInfo infer(const ArgMinMaxDescriptor& op, Infos inputs) {
  expect_input_count(inputs, 1);
  if (op.function != ArgMinMaxFunction::Min && op.function != ArgMinMaxFunction::Max) {
    reject("ArgMinMaxFunction has no value {}", static_cast<int>(op.function));
  }
  expect_type("x", inputs[0].type, kOrdered);
  expect_type("the output", op.output_type, {DataType::Int32, DataType::Int64});
  const Shape& shape = inputs[0].shape;
  const Extent length = shape[resolve_axis(op.axis, shape.size())];
  if (length == 0) reject("axis {} of shape {} is empty, so it has no extreme", op.axis, shape);
  if (op.output_type == DataType::Int32 && length - 1 > std::numeric_limits<std::int32_t>::max()) {
    reject("axis {} has {} elements, too many for int32 indices; ask for int64", op.axis, length);
  }
  return {op.output_type, reduced_shape(shape, reduced_axes(op, shape.size()), op.keepdims)};
}

Launches lower(const ArgMinMaxDescriptor& op, Views inputs, const View& output) {
  const ReducePrimitive primitive{
      .reduction = op.function == ArgMinMaxFunction::Max ? Reduction::ArgMax : Reduction::ArgMin,
      .select_last_index = op.select_last_index};
  return lower_reduction(primitive, inputs[0], reduced_axes(op, inputs[0].rank()), output);
}

}  // namespace tercet::operators
