#include <algorithm>

#include "composites/families.hpp"
#include "composites/integer_math.hpp"
#include "core/base/fail.hpp"
#include "core/tensor/types.hpp"

namespace tercet::composites {
namespace {

template <ArgMinMaxFunction Function>
Decomposition define_arg(AttributeReader& node) {
  const ArgMinMaxDescriptor descriptor{.function = Function,
                                       .axis = as_axis(node.integer("axis").value_or(0)),
                                       .output_type = DataType::Int64,
                                       .keepdims = node.flag("keepdims", true),
                                       .select_last_index = node.flag("select_last_index", false)};
  return one_output(
      [descriptor](const Inputs& inputs) { return arg_min_max(inputs[0], descriptor); });
}

/// The step of an operator that reduces. The steps around it still apply where it is skipped.
struct Reducer {
  Tensor operator()(ReduceOp op, const Tensor& x) const {
    return is_skipped ? x : compute(Reduce{op, axes, keepdims}, {x});
  }
  Reducer keeping_dims() const { return {axes, true, is_skipped}; }

  Dims axes;
  bool keepdims;
  bool is_skipped;
};

bool is_integer(const Tensor& x) { return kIntegers.contains(x.type()); }

// The results of these may have a wider type than x. Integers add up in 64 bits where a later step
// would show that the sum had wrapped, and their results truncate.

template <ReduceOp Op>
Tensor reduce_plainly(const Tensor& x, const Reducer& reduce) {
  return reduce(Op, x);
}

Tensor reduce_mean(const Tensor& x, const Reducer& reduce) {
  if (!is_integer(x)) return reduce(ReduceOp::Mean, x);
  const Tensor total = reduce(ReduceOp::Sum, as_64_bits(x));
  return total / tensor_of(count_of(x) / std::max<Extent>(count_of(total), 1), total.type());
}

Tensor reduce_l1(const Tensor& x, const Reducer& reduce) { return reduce(ReduceOp::Sum, abs(x)); }

Tensor reduce_sum_square(const Tensor& x, const Reducer& reduce) {
  const Tensor wide = widened(x);
  return reduce(ReduceOp::Sum, wide * wide);
}

Tensor reduce_l2(const Tensor& x, const Reducer& reduce) {
  if (reduce.is_skipped) return abs(x);
  return is_integer(x) ? integer_sqrt(reduce_sum_square(as_type(x, DataType::Uint64), reduce))
                       : sqrt(reduce_sum_square(x, reduce));
}

Tensor reduce_log_sum(const Tensor& x, const Reducer& reduce) {
  return log(is_integer(x) ? cast(reduce(ReduceOp::Sum, as_64_bits(x)), DataType::Float)
                           : reduce(ReduceOp::Sum, widened(x)));
}

// The largest term is taken out, so that no exponential overflows and not all underflow.
Tensor reduce_log_sum_exp(const Tensor& x, const Reducer& reduce) {
  if (reduce.is_skipped) return x;
  const Tensor peak = widened(reduce.keeping_dims()(ReduceOp::Max, x));
  if (is_integer(x)) {
    const Tensor gap = as_type(peak, DataType::Uint64) - as_type(x, DataType::Uint64);
    const Tensor rest = log(reduce(ReduceOp::Sum, exp(-cast(gap, DataType::Float))));
    return truncated_sum(reshape(peak, shape_of(rest)), rest);
  }
  const Tensor shift = where(isinf(peak), 0, peak);
  const Tensor rest = log(reduce(ReduceOp::Sum, exp(widened(x) - shift)));
  return rest + reshape(shift, shape_of(rest));
}

Definition reduction(std::string_view name, Tensor (*formula)(const Tensor&, const Reducer&),
                     int axes_input_since = 18) {
  const auto define = [=](AttributeReader& node) {
    const auto axes_of = axes_source(node, axes_input_since);
    const bool keepdims = node.flag("keepdims", true);
    const bool skip_if_no_axes = node.flag("noop_with_empty_axes", false);
    return one_output([=](const Inputs& inputs) {
      const Dims axes = axes_of(inputs);
      const Reducer reduce{axes, keepdims, axes.empty() && skip_if_no_axes};
      return as_type(formula(inputs[0], reduce), inputs[0].type());
    });
  };
  return {name, 1, {1, 2}, define};
}

template <ReduceOp Op>
Decomposition define_global_pool(AttributeReader& /*node*/) {
  return one_output([](const Inputs& inputs) {
    const Tensor& x = inputs[0];
    if (x.rank() < 3)
      reject("x has shape {}; it needs a batch, channels and a spatial axis", x.shape());
    Dims spatial;
    for (int axis = 2; axis < x.rank(); ++axis) spatial.push_back(axis);
    return compute(Reduce{Op, spatial, true}, {x});
  });
}

}  // namespace

Definitions reduction_operators() {
  return {
      {"ArgMin", 1, {1, 1}, define_arg<ArgMinMaxFunction::Min>},
      {"ArgMax", 1, {1, 1}, define_arg<ArgMinMaxFunction::Max>},
      reduction("ReduceSum", reduce_plainly<ReduceOp::Sum>, 13),
      reduction("ReduceProd", reduce_plainly<ReduceOp::Product>),
      reduction("ReduceMin", reduce_plainly<ReduceOp::Min>),
      reduction("ReduceMax", reduce_plainly<ReduceOp::Max>),
      reduction("ReduceMean", reduce_mean),
      reduction("ReduceL1", reduce_l1),
      reduction("ReduceL2", reduce_l2),
      reduction("ReduceSumSquare", reduce_sum_square),
      reduction("ReduceLogSum", reduce_log_sum),
      reduction("ReduceLogSumExp", reduce_log_sum_exp),
      {"GlobalMaxPool", 1, {1, 1}, define_global_pool<ReduceOp::Max>},
      {"GlobalAveragePool", 1, {1, 1}, define_global_pool<ReduceOp::Mean>},
  };
}

}  // namespace tercet::composites
