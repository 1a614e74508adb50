#include <algorithm>

#include "core/fail.hpp"
#include "core/types.hpp"
#include "onnx/operators/registry.hpp"

namespace tercet::onnx {
namespace {

template <ArgMinMaxFunction Function>
Lowering import_arg(NodeReader& node) {
  const ArgMinMaxDescriptor descriptor{.function = Function,
                                       .axis = as_axis(node.integer("axis").value_or(0)),
                                       .output_type = DataType::Int64,
                                       .keepdims = node.flag("keepdims", true),
                                       .select_last_index = node.flag("select_last_index", false)};
  return one_output(
      [descriptor](const Inputs& inputs) { return arg_min_max(inputs[0], descriptor); });
}

// Truncates. The sum is taken in 64 bits, so that it wraps only for the widest types.
Tensor integer_mean(const Tensor& x, const Dims& axes, bool keepdims) {
  const DataType wide = kSignedIntegers.contains(x.type()) ? DataType::Int64 : DataType::Uint64;
  const Tensor total = sum(cast(x, wide), axes, keepdims);
  return cast(total / (x.size() / std::max<std::int64_t>(total.size(), 1)), x.type());
}

OnnxOperator reduction(std::string_view name, ReduceOp op, int axes_input_since) {
  const auto import = [=](NodeReader& node) {
    const auto axes_of = axes_source(node, axes_input_since);
    const bool keepdims = node.flag("keepdims", true);
    const bool skip_if_no_axes = node.flag("noop_with_empty_axes", false);
    return one_output([=](const Inputs& inputs) {
      const Dims axes = axes_of(inputs);
      if (axes.empty() && skip_if_no_axes) return inputs[0];
      if (op == ReduceOp::Mean && kIntegers.contains(inputs[0].type()))
        return integer_mean(inputs[0], axes, keepdims);
      return compute(Reduce{op, axes, keepdims}, {inputs[0]});
    });
  };
  return {name, 1, {1, 2}, import};
}

template <ReduceOp Op>
Lowering import_global_pool(NodeReader& /*node*/) {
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

OperatorList reduction_operators() {
  return {
      {"ArgMin", 1, {1, 1}, import_arg<ArgMinMaxFunction::Min>},
      {"ArgMax", 1, {1, 1}, import_arg<ArgMinMaxFunction::Max>},
      reduction("ReduceSum", ReduceOp::Sum, 13),
      reduction("ReduceMean", ReduceOp::Mean, 18),
      reduction("ReduceProd", ReduceOp::Product, 18),
      reduction("ReduceMin", ReduceOp::Min, 18),
      reduction("ReduceMax", ReduceOp::Max, 18),
      {"GlobalMaxPool", 1, {1, 1}, import_global_pool<ReduceOp::Max>},
      {"GlobalAveragePool", 1, {1, 1}, import_global_pool<ReduceOp::Mean>},
  };
}

}  // namespace tercet::onnx
