// Reductions of tensors that are not Strided, and softmax along a ragged axis.
#include <algorithm>

#include "api/layouts/conversion.hpp"
#include "api/layouts/grouping.hpp"
#include "api/layouts/operators.hpp"
#include "api/layouts/transposition.hpp"
#include "core/base/fail.hpp"
#include "core/operators/families.hpp"
#include "tercet/layouts.hpp"

namespace tercet::layouts {
namespace {

// The checks of the operator on a small strided tensor with x's type and rank.
template <class Op>
void check_as_strided(const Op& op, const Tensor& x, Tensors others = {}) {
  std::vector<TensorInfo> infos = infos_of(others);
  Dims shape = x.shape();
  for (int axis = 0; axis < pattern_of(x).rank(); ++axis) shape[axis] = shape[axis] == 0 ? 0 : 1;
  infos.insert(infos.begin(), {x.type(), shape});
  infer_unnamed(op, infos);
}

AxisSet resolved(const Dims& axes, int rank) {
  return axes.empty() ? axes_between(0, rank) : operators::resolve_axes(axes, rank);
}

// The axes of the set, each moved by `shift`.
Dims listed(AxisSet axes, int shift = 0) {
  Dims list;
  for (int axis = 0; axis < kMaxRank; ++axis) {
    if (axes[axis]) list.push_back(axis + shift);
  }
  return list;
}

Tensor with_kept_axes(const Tensor& result, AxisSet reduced, bool keepdims) {
  return keepdims && reduced.any() ? unsqueeze(result, listed(reduced)) : result;
}

// For where their extents decide what the implicit zeros give.
Tensor with_fixed_dense_axes(const Tensor& x) {
  return with_fixed_axes(values_of(x), pattern_of(x).value_axes().size(), values_of(x).rank());
}

// A CPU can add each value of a matrix straight into its line, with no sorting. A long line would
// lose more digits that way than a segment's runs do.
bool can_sum_across(const Tensor& x, AxisSet along) {
  constexpr std::int64_t kLongestLine = 256;
  const Pattern& pattern = pattern_of(x);
  const bool is_matrix =
      is_compressed(pattern.layout) && !has_blocks(pattern.layout) && x.rank() == 2;
  if (!is_matrix || along != AxisSet().set(is_by_columns(pattern.layout) ? 1 : 0) ||
      is_symbolic(x) || x.device().info().kind != DeviceKind::Cpu)
    return false;
  const auto count = [](const Pattern& host) {
    const HostIndices ends = crossing_offsets(host);
    return Derived{.offsets = Tensor::from({longest_line(ends)}, {})};
  };
  const Derived longest = structure_of(x).derive("find_longest_row", "longest across", count);
  return longest.offsets.data<std::int64_t>()[0] <= kLongestLine;
}

// Folds the sparse axes in `along`. The result has x's other axes.
Tensor reduce_lines(SegmentReduce op, const Tensor& x, AxisSet along) {
  const Pattern& pattern = pattern_of(x);
  const AxisSet kept = axes_between(0, pattern.rank()) & ~along;
  Tensor elements = flat_values(x);
  if (op.op == SegmentOp::Sum && kept.none()) return sum(widened(elements), {0});
  if (op.op == SegmentOp::Sum && can_sum_across(x, along)) {
    elements = widened(elements);
    const Tensor zeros =
        expand(beside(elements, scalar_for(elements, 0)), {product_over(pattern.shape, kept)});
    return compute(ScatterElements{0, ScatterOp::Add}, {zeros, pattern.indices, elements});
  }
  const Derived lines = lines_of(structure_of(x), {kept, along});
  if (lines.order.defined()) elements = gather(elements, lines.order);
  if (op.op != SegmentOp::Sum) op.length = product_over(pattern.shape, along);
  Dims shape;
  for (const std::int64_t axis : listed(kept))
    shape.push_back(pattern.shape[static_cast<int>(axis)]);
  return regrouped(reduce_segments(op, widened(elements), lines), 0, shape, elements.rank() - 1);
}

SegmentReduce as_segments(ReduceOp op) {
  if (op == ReduceOp::Min) return {SegmentOp::Min};
  return {op == ReduceOp::Max ? SegmentOp::Max : SegmentOp::Sum};
}

// The extreme of nothing is the limit of the wide type, which must become that of `type`.
Tensor narrowed(const Tensor& result, ReduceOp op, DataType type) {
  if (result.type() != DataType::Int32 || type == DataType::Int32 || op == ReduceOp::Sum)
    return as_type(result, type);
  const int count = type == DataType::Bool ? 2 : 1 << (8 * size_of(type));
  const int lowest = kSignedIntegers.contains(type) ? -count / 2 : 0;
  return cast(clip(result, lowest, lowest + count - 1), type);
}

// The rest of a reduction, over the dense axes, which follow the `first` that the result has.
Tensor reduce_dense_axes(ReduceOp op, const Tensor& partial, AxisSet dense, int first) {
  return dense.none() ? partial : compute(Reduce{op, listed(dense, first)}, {partial});
}

Tensor reduce_sparse(const Reduce& op, const Tensor& x, AxisSet reduced) {
  const Pattern& pattern = pattern_of(x);
  const AxisSet along = reduced & axes_between(0, pattern.rank());
  const AxisSet dense = reduced >> pattern.rank();
  if (along.none()) {
    const Tensor values =
        reduce_dense_axes(op.op, with_fixed_dense_axes(x), dense, pattern.value_axes().size());
    const bool is_defined = product_over(x.shape(), reduced) > 0 || op.op == ReduceOp::Sum;
    if (!is_defined) return compute(Reduce{op.op, listed(reduced)}, {sparse_to_strided(x)});
    return sparse_to_strided(composed_like(x, values));
  }
  Tensor result = reduce_dense_axes(op.op, reduce_lines(as_segments(op.op), x, along), dense,
                                    pattern.rank() - static_cast<int>(along.count()));
  if (op.op == ReduceOp::Mean) result = result / product_over(pattern.shape, along);
  return narrowed(result, op.op, x.type());
}

Tensor reduce_jagged(const Reduce& op, const Tensor& x, AxisSet reduced) {
  const AxisSet of_values = reduced >> 1;
  if (reduced[0] && !reduced[1])
    reject("the rows differ in length, so axis 0 can be reduced only together with axis 1");
  if (!reduced[1])
    return composed_like(x, compute(Reduce{op.op, listed(of_values), op.keepdims}, {values_of(x)}));
  if (reduced[0])
    return with_kept_axes(compute(Reduce{op.op, listed(of_values)}, {values_of(x)}), reduced,
                          op.keepdims);

  const Tensor offsets = x.offsets();
  Tensor result = reduce_dense_axes(
      op.op, reduce_segments(as_segments(op.op), widened(values_of(x)), {nullptr, offsets}),
      reduced >> 2, 1);
  if (op.op == ReduceOp::Mean) {
    const Tensor lengths = slice(offsets, 0, 1, INT64_MAX) - slice(offsets, 0, 0, -1);
    result =
        result / regrouped(cast(lengths, result.type()), 1, Dims::filled(result.rank() - 1, 1));
  }
  return with_kept_axes(narrowed(result, op.op, x.type()), reduced, op.keepdims);
}

Tensor softmax_along_rows(const Tensor& x, bool takes_log) {
  const Derived rows{nullptr, x.offsets()};
  const Tensor values = widened(values_of(x));
  const Tensor row_of_entry = compute(SegmentIds{}, {values_of(x), rows.offsets});
  const Tensor shifted =
      values - gather(reduce_segments({SegmentOp::Max}, values, rows), row_of_entry);
  const Tensor powers = exp(shifted);
  const Tensor totals = reduce_segments({SegmentOp::Sum}, powers, rows);
  return as_type(takes_log ? shifted - gather(log(totals), row_of_entry)
                           : powers / gather(totals, row_of_entry),
                 x.type());
}

}  // namespace

namespace {

Tensor reduce_rows_of_segments(AttributeReader& attributes, const Inputs& inputs) {
  const SegmentReduce op{static_cast<SegmentOp>(required(attributes.integer("op"), "op")),
                         required(attributes.integer("length"), "length"),
                         attributes.flag("select_last_index", false)};
  Inputs rows = inputs;
  rows[0] = with_middle(inputs[0], 1, {-1});
  return with_middle(compute(op, rows), 1, shape_of(inputs[0]).slice(1, inputs[0].rank()));
}

}  // namespace

Tensor reduce_segments(const SegmentReduce& op, const Tensor& values, const Derived& lines) {
  Arrays inputs{values, lines.offsets};
  if (op.length > 0) inputs.push_back(lines.positions);
  static const Definition definition = definition_by<reduce_rows_of_segments>("segment_reduce");
  return compute_composite(definition,
                           {{"op", static_cast<int>(op.op)},
                            {"length", op.length},
                            {"select_last_index", op.select_last_index ? 1 : 0}},
                           inputs);
}

Tensor reduce_values(const Reduce& op, const Tensor& x) {
  if (x.layout() == Layout::Mkldnn) return compute(op, {to_layout(x, Layout::Strided)});
  if (op.op == ReduceOp::Product) reject_layouts({&x, 1});
  check_as_strided(op, x);
  const AxisSet reduced = resolved(op.axes, x.rank());
  if (x.layout() == Layout::Jagged) return reduce_jagged(op, x, reduced);
  return with_kept_axes(reduce_sparse(op, x, reduced), reduced, op.keepdims);
}

Tensor reduce_values(const ArgMinMaxDescriptor& op, const Tensor& x) {
  if (x.layout() == Layout::Mkldnn) return compute(op, {to_layout(x, Layout::Strided)});
  check_as_strided(op, x);
  const Pattern& pattern = pattern_of(x);
  const int axis = operators::resolve_axis(op.axis, x.rank());
  const AxisSet reduced = AxisSet().set(axis);
  const bool is_jagged = x.layout() == Layout::Jagged;
  if (axis >= pattern.rank()) {
    ArgMinMaxDescriptor on_values = op;
    on_values.axis = axis - x.rank();
    Tensor found = composed_like(
        x, arg_min_max(is_jagged ? values_of(x) : with_fixed_dense_axes(x), on_values));
    return is_jagged ? found
                     : sparse_to_strided(found, op.select_last_index ? x.shape()[axis] - 1 : 0);
  }
  if (is_jagged && axis == 0) reject("the rows differ in length, so axis 0 cannot be searched");
  if (op.output_type == DataType::Int32 && x.shape()[axis] > INT32_MAX)
    reject("axis {} has extent {}, so the output type must be int64", axis, x.shape()[axis]);
  const SegmentReduce search{
      op.function == ArgMinMaxFunction::Max ? SegmentOp::ArgMax : SegmentOp::ArgMin, 0,
      op.select_last_index};
  const Tensor found = is_jagged
                           ? reduce_segments(search, widened(values_of(x)), {nullptr, x.offsets()})
                           : reduce_lines(search, x, reduced);
  return with_kept_axes(as_type(found, op.output_type), reduced, op.keepdims);
}

Tensor normalize_jagged(const Normalize& op, Tensors inputs) {
  const Tensor& x = inputs[0];
  check_as_strided(op, x, inputs.subspan(1));
  const AxisSet axes = resolved(op.axes, x.rank());
  if (axes == AxisSet().set(1) && op.op <= NormalizeOp::LogSoftmax)
    return composed_like(x, softmax_along_rows(x, op.op == NormalizeOp::LogSoftmax));
  if (axes[0] || axes[1]) {
    reject(
        "a Jagged tensor is normalised over its dense axes, or for softmax over axis 1 alone; "
        "for other axes use to_padded()");
  }
  std::vector<Tensor> operands{values_of(x)};
  for (const Tensor& parameter : inputs.subspan(1)) operands.push_back(elements_at(parameter, x));
  return composed_like(x, compute(Normalize{op.op, listed(axes, -1), op.epsilon}, operands));
}

}  // namespace tercet::layouts
