// The operators that only change how a buffer is read.
#include <algorithm>

#include "core/base/fail.hpp"
#include "core/operators/families.hpp"

namespace tercet::operators {

std::optional<View> view_of(const Reshape& op, const View& x) {
  Dims shape = op.shape;
  std::int64_t* const open = std::find(shape.begin(), shape.end(), -1);
  if (open != shape.end()) *open = 1;
  if (std::any_of(shape.begin(), shape.end(), [](std::int64_t extent) { return extent < 0; })) {
    reject("shape {} may have one extent of -1, and no other below 0", op.shape);
  }
  check_info({x.type, shape});
  if (open != shape.end()) {
    if (shape.product() == 0) reject("shape {} has a 0, so its -1 could be anything", op.shape);
    *open = x.size() / shape.product();
  }
  if (shape.product() != x.size()) {
    reject("x has shape {}, whose {} elements do not fit shape {}", x.shape, x.size(), op.shape);
  }
  return reshaped(x, shape);
}

std::optional<View> view_of(const Transpose& op, const View& x) {
  Dims order = op.permutation;
  for (int axis = x.rank() - 1; op.permutation.empty() && axis >= 0; --axis) order.push_back(axis);
  if (order.size() != x.rank()) reject("permutation is {}, but x has rank {}", order, x.rank());
  resolve_axes(order, x.rank());
  for (std::int64_t& axis : order) axis = resolve_axis(axis, x.rank());
  return permuted(x, order);
}

std::optional<View> view_of(const Slice& op, const View& x) {
  const int axis = resolve_axis(op.axis, x.rank());
  if (op.step == 0) reject("step must not be 0");
  const std::int64_t extent = x.shape[axis];
  if (extent == 0) return x;

  const bool forwards = op.step > 0;
  const std::int64_t highest = forwards ? extent : extent - 1;
  const auto bound = [&](std::int64_t index, std::int64_t lowest) {
    return std::clamp(index < 0 ? index + extent : index, lowest, highest);
  };
  const std::int64_t start = bound(op.start, 0);
  const std::int64_t stop = bound(op.stop, forwards ? 0 : -1);
  const std::int64_t distance = forwards ? stop - start : start - stop;
  const std::int64_t count = distance > 0 ? 1 + std::abs((distance - 1) / op.step) : 0;
  return sliced(x, axis, start, count, op.step);
}

std::optional<View> view_of(const Expand& op, const View& x) {
  const std::optional<Dims> shape = broadcast_shapes(x.shape, op.shape);
  if (!shape) reject("x has shape {}, which does not broadcast against {}", x.shape, op.shape);
  return broadcast_to(x, *shape);
}

std::optional<View> view_of(const Squeeze& op, const View& x) {
  const std::bitset<kMaxRank> named = resolve_axes(op.axes, x.rank());
  Dims shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (named[axis] && x.shape[axis] != 1) {
      reject("axis {} of shape {} does not have extent 1", axis, x.shape);
    }
    if (op.axes.empty() ? x.shape[axis] != 1 : !named[axis]) shape.push_back(x.shape[axis]);
  }
  return reshaped(x, shape);
}

std::optional<View> view_of(const Unsqueeze& op, const View& x) {
  Dims shape = Dims::filled(x.rank() + op.axes.size(), 1);
  const std::bitset<kMaxRank> added = resolve_axes(op.axes, shape.size());
  for (int axis = 0, source = 0; axis < shape.size(); ++axis) {
    if (!added[axis]) shape[axis] = x.shape[source++];
  }
  return reshaped(x, shape);
}

}  // namespace tercet::operators
