// The reference for the operators that only move elements.
#include <algorithm>
#include <utility>

#include "conformance/reference/families.hpp"

namespace tercet::conformance {
namespace {

// The three have one shape.
Expected choose(const Array& condition, const Array& x, Array y) {
  for (std::int64_t i = 0; i < y.size(); ++i) {
    if (condition.bits(i) != 0) y.copy_element(i, x, i);
  }
  return moved(std::move(y));
}

}  // namespace

Expected moved(Array values) {
  if (values.type() == DataType::Bool) {
    for (std::byte& byte : values.bytes()) byte = std::min(byte, std::byte{1});
  }
  return {std::move(values), Rule::SameBits};
}

Dims common_shape(const Dims& a, const Dims& b) {
  if (a.size() < b.size()) return common_shape(b, a);
  Dims shape = a;
  const int extra = a.size() - b.size();
  for (int axis = 0; axis < b.size(); ++axis) {
    if (b[axis] != 1) shape[extra + axis] = b[axis];
  }
  return shape;
}

Array broadcast(const Array& x, const Dims& shape) {
  if (x.shape() == shape) return x;
  Dims strides = Placement::dense(x.shape()).strides;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.shape()[axis] == 1) strides[axis] = 0;
  }
  while (strides.size() < shape.size()) strides.insert(0, 0);
  return x.gather({shape, strides});
}

Array permute(const Array& x, const Dims& permutation) {
  const Placement dense = Placement::dense(x.shape());
  Placement permuted;
  for (const std::int64_t axis : permutation) {
    permuted.shape.push_back(dense.shape[from_start(axis, x.rank())]);
    permuted.strides.push_back(dense.strides[from_start(axis, x.rank())]);
  }
  return x.gather(permuted);
}

int from_start(std::int64_t axis, int rank) {
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

bool lists_axis(const Dims& axes, int axis, int rank) {
  return std::any_of(axes.begin(), axes.end(),
                     [&](std::int64_t listed) { return from_start(listed, rank) == axis; });
}

Expected evaluate(const Copy& /*op*/, const Inputs& inputs) { return moved(inputs[0]); }

Expected evaluate(const Select& /*op*/, const Inputs& inputs) {
  const Dims& shape = inputs[1].shape();
  Dims condition_shape = inputs[0].shape();
  while (condition_shape.size() < shape.size()) condition_shape.push_back(1);
  return choose(broadcast(inputs[0].reshaped(condition_shape), shape), inputs[1], inputs[2]);
}

Expected evaluate(const Where& /*op*/, const Inputs& inputs) {
  const Dims shape =
      common_shape(inputs[0].shape(), common_shape(inputs[1].shape(), inputs[2].shape()));
  return choose(broadcast(inputs[0], shape), broadcast(inputs[1], shape),
                broadcast(inputs[2], shape));
}

Expected evaluate(const Concat& op, const Inputs& inputs) {
  TensorInfo info = inputs[0].info();
  const int axis = from_start(op.axis, info.shape.size());
  info.shape[axis] = 0;
  for (const Array& part : inputs) info.shape[axis] += part.shape()[axis];

  Array joined(info);
  Placement next = Placement::dense(info.shape);
  for (const Array& part : inputs) {
    next.shape = part.shape();
    joined.scatter(part, next);
    next.offset += part.shape()[axis] * next.strides[axis];
  }
  return moved(std::move(joined));
}

Expected evaluate(const Reshape& op, const Inputs& inputs) {
  Dims shape = op.shape;
  for (std::int64_t& extent : shape) {
    if (extent == -1) extent = inputs[0].size() / -op.shape.product();
  }
  return moved(inputs[0].reshaped(shape));
}

Expected evaluate(const Transpose& op, const Inputs& inputs) {
  Dims reversed;
  for (int axis = 0; axis < inputs[0].rank(); ++axis) reversed.insert(0, axis);
  return moved(permute(inputs[0], op.permutation.empty() ? reversed : op.permutation));
}

Expected evaluate(const Slice& op, const Inputs& inputs) {
  Placement taken = Placement::dense(inputs[0].shape());
  const int axis = from_start(op.axis, inputs[0].rank());
  const std::int64_t extent = taken.shape[axis];
  const auto bound = [&](std::int64_t index, std::int64_t low, std::int64_t high) {
    return std::min(std::max(index < 0 ? index + extent : index, low), high);
  };
  const bool forward = op.step > 0;
  const std::int64_t start = bound(op.start, 0, forward ? extent : extent - 1);
  const std::int64_t stop = forward ? bound(op.stop, 0, extent) : bound(op.stop, -1, extent - 1);

  taken.shape[axis] = 0;
  for (std::int64_t i = start; forward ? i < stop : i > stop; i += op.step) ++taken.shape[axis];
  taken.offset = start * taken.strides[axis];
  taken.strides[axis] *= op.step;
  return moved(inputs[0].gather(taken));
}

Expected evaluate(const Expand& op, const Inputs& inputs) {
  return moved(broadcast(inputs[0], common_shape(inputs[0].shape(), op.shape)));
}

Expected evaluate(const Squeeze& op, const Inputs& inputs) {
  const Array& x = inputs[0];
  Dims shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const bool goes = op.axes.empty() ? x.shape()[axis] == 1 : lists_axis(op.axes, axis, x.rank());
    if (!goes) shape.push_back(x.shape()[axis]);
  }
  return moved(x.reshaped(shape));
}

Expected evaluate(const Unsqueeze& op, const Inputs& inputs) {
  Dims shape = inputs[0].shape();
  const int rank = shape.size() + op.axes.size();
  for (int axis = 0; axis < rank; ++axis) {
    if (lists_axis(op.axes, axis, rank)) shape.insert(axis, 1);
  }
  return moved(inputs[0].reshaped(shape));
}

}  // namespace tercet::conformance
