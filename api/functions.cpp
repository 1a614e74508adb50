#include "tercet/functions.hpp"

#include "api/backends.hpp"
#include "api/layouts/operators.hpp"
#include "api/scalars.hpp"
#include "core/base/fail.hpp"
#include "scheduler/direct.hpp"

namespace tercet {
namespace {

using Either = const TensorOrScalar&;

Tensor in_any_layout(const Operator& op, std::span<const Tensor> inputs) {
  if (layouts::any_has_layout(inputs)) return layouts::compute_on_arrays(op, inputs);
  return record_or_execute(op, inputs, default_cpu());
}

// compute(), without a vector to allocate.
Tensor call(const Operator& op, std::initializer_list<Tensor> inputs) {
  return in_any_layout(op, {inputs.begin(), inputs.size()});
}

}  // namespace

Tensor compute(const Operator& op, const std::vector<Tensor>& inputs) {
  return in_any_layout(op, inputs);
}

void compute_into(const Operator& op, const std::vector<Tensor>& inputs, const Tensor& output) {
  if (!output.defined()) reject("{}: the output is undefined; use compute()", name_of(op));
  if (output.is_read_only()) reject("{}: the output is read-only", name_of(op));
  if (layouts::any_has_layout(inputs)) {
    const Tensor result = compute(op, inputs);
    return in_context([&] { return name_of(op); }, [&] { layouts::copy_into(result, output); });
  }
  execute(op, inputs, output, default_cpu());
}

Tensor unary(UnaryOp op, const Tensor& x) { return call(Unary{op}, {x}); }

Tensor relu(const Tensor& x) { return call(Activation{ActivationOp::Relu}, {x}); }
Tensor sigmoid(const Tensor& x) { return call(Activation{ActivationOp::Sigmoid}, {x}); }
Tensor tanh(const Tensor& x) { return call(Activation{ActivationOp::Tanh}, {x}); }

Tensor binary(BinaryOp op, Either a, Either b) {
  const auto [left, right] = as_tensors(name_of(Binary{op}), a, b);
  return call(Binary{op}, {left, right});
}
Tensor add(Either a, Either b) { return binary(BinaryOp::Add, a, b); }
Tensor subtract(Either a, Either b) { return binary(BinaryOp::Subtract, a, b); }
Tensor multiply(Either a, Either b) { return binary(BinaryOp::Multiply, a, b); }
Tensor divide(Either a, Either b) { return binary(BinaryOp::Divide, a, b); }
Tensor minimum(Either a, Either b) { return binary(BinaryOp::Minimum, a, b); }
Tensor maximum(Either a, Either b) { return binary(BinaryOp::Maximum, a, b); }
Tensor pow(Either a, Either b) { return binary(BinaryOp::Power, a, b); }
Tensor fmod(Either a, Either b) { return binary(BinaryOp::Fmod, a, b); }
Tensor modulo(Either a, Either b) { return binary(BinaryOp::Modulo, a, b); }
Tensor divide_rounded(Either a, Either b) { return binary(BinaryOp::DivideRounded, a, b); }
Tensor clip(const Tensor& x, Either low, Either high) { return minimum(maximum(x, low), high); }
Tensor equal(Either a, Either b) { return binary(BinaryOp::Equal, a, b); }
Tensor not_equal(Either a, Either b) { return binary(BinaryOp::NotEqual, a, b); }
Tensor less(Either a, Either b) { return binary(BinaryOp::Less, a, b); }
Tensor less_equal(Either a, Either b) { return binary(BinaryOp::LessEqual, a, b); }
Tensor greater(Either a, Either b) { return binary(BinaryOp::Greater, a, b); }
Tensor greater_equal(Either a, Either b) { return binary(BinaryOp::GreaterEqual, a, b); }
Tensor logical_and(Either a, Either b) { return binary(BinaryOp::And, a, b); }
Tensor logical_or(Either a, Either b) { return binary(BinaryOp::Or, a, b); }
Tensor logical_xor(Either a, Either b) { return binary(BinaryOp::Xor, a, b); }

Tensor bitwise_and(Either a, Either b) { return binary(BinaryOp::BitwiseAnd, a, b); }
Tensor bitwise_or(Either a, Either b) { return binary(BinaryOp::BitwiseOr, a, b); }
Tensor bitwise_xor(Either a, Either b) { return binary(BinaryOp::BitwiseXor, a, b); }
Tensor bitwise_not(const Tensor& x) {
  return bitwise_xor(x, cast(Tensor::from({std::int8_t{-1}}, {}), x.type()));
}
Tensor shift_left(Either a, Either b) { return binary(BinaryOp::ShiftLeft, a, b); }
Tensor shift_right(Either a, Either b) { return binary(BinaryOp::ShiftRight, a, b); }

Tensor select(const Tensor& condition, const Tensor& x, const Tensor& y) {
  return call(Select{}, {condition, x, y});
}

Tensor where(const Tensor& condition, Either x, Either y) {
  const auto [if_true, if_false] = as_tensors("where", x, y);
  return call(Where{}, {condition, if_true, if_false});
}

Tensor cast(const Tensor& x, DataType to) { return call(Cast{to}, {x}); }
Tensor copy(const Tensor& x) { return call(Copy{}, {x}); }
Tensor contiguous(const Tensor& x) { return x.is_contiguous() ? x : copy(x); }
Tensor concat(const std::vector<Tensor>& parts, int axis) {
  return in_any_layout(Concat{axis}, parts);
}

Tensor sum(const Tensor& x, const Dims& axes, bool keepdims) {
  return call(Reduce{ReduceOp::Sum, axes, keepdims}, {x});
}
Tensor mean(const Tensor& x, const Dims& axes, bool keepdims) {
  return call(Reduce{ReduceOp::Mean, axes, keepdims}, {x});
}
Tensor prod(const Tensor& x, const Dims& axes, bool keepdims) {
  return call(Reduce{ReduceOp::Product, axes, keepdims}, {x});
}
Tensor min(const Tensor& x, const Dims& axes, bool keepdims) {
  return call(Reduce{ReduceOp::Min, axes, keepdims}, {x});
}
Tensor max(const Tensor& x, const Dims& axes, bool keepdims) {
  return call(Reduce{ReduceOp::Max, axes, keepdims}, {x});
}

Tensor arg_min_max(const Tensor& x, const ArgMinMaxDescriptor& descriptor) {
  return call(descriptor, {x});
}
Tensor argmin(const Tensor& x, int axis) { return arg_min_max(x, {ArgMinMaxFunction::Min, axis}); }
Tensor argmax(const Tensor& x, int axis) { return arg_min_max(x, {ArgMinMaxFunction::Max, axis}); }
Tensor cumsum(const Tensor& x, const CumulativeSum& options) { return call(options, {x}); }

TopKResult top_k(const Tensor& x, const TopK& options) {
  const Tensor indices = call(options, {x});
  return {gather_elements(x, indices, options.axis), indices};
}

Tensor matmul(const Tensor& a, const Tensor& b) { return call(MatMul{}, {a, b}); }

Tensor gather(const Tensor& data, const Tensor& indices, int axis) {
  return call(Gather{axis}, {data, indices});
}
Tensor gather_elements(const Tensor& data, const Tensor& indices, int axis) {
  return call(GatherElements{axis}, {data, indices});
}
Tensor gather_nd(const Tensor& data, const Tensor& indices, int batch_axes) {
  return call(GatherNd{batch_axes}, {data, indices});
}
Tensor scatter_elements(const Tensor& data, const Tensor& indices, const Tensor& updates,
                        const ScatterElements& options) {
  return call(options, {data, indices, updates});
}
Tensor scatter_nd(const Tensor& data, const Tensor& indices, const Tensor& updates, ScatterOp op) {
  return call(ScatterNd{op}, {data, indices, updates});
}
Tensor pad(const Tensor& x, const Pad& options, const Tensor& value) {
  return value.defined() ? call(options, {x, value}) : call(options, {x});
}

Tensor reshape(const Tensor& x, const Dims& shape) { return call(Reshape{shape}, {x}); }
Tensor transpose(const Tensor& x, const Dims& permutation) {
  return call(Transpose{permutation}, {x});
}
Tensor slice(const Tensor& x, int axis, std::int64_t start, std::int64_t stop, std::int64_t step) {
  return call(Slice{axis, start, stop, step}, {x});
}
Tensor expand(const Tensor& x, const Dims& shape) { return call(Expand{shape}, {x}); }
Tensor squeeze(const Tensor& x, const Dims& axes) { return call(Squeeze{axes}, {x}); }
Tensor unsqueeze(const Tensor& x, const Dims& axes) { return call(Unsqueeze{axes}, {x}); }

}  // namespace tercet
