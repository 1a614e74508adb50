// The operators that only change how a buffer is read. Each is written once, for View and
// SymbolicView.
#include <algorithm>

#include "core/base/fail.hpp"
#include "core/operators/families.hpp"
#include "core/tensor/view_algebra.hpp"

namespace tercet::operators {
namespace {

template <class AnyView>
std::optional<AnyView> reshape_view(const AnyView& x, const ShapeIn<AnyView>& wanted) {
  ShapeIn<AnyView> shape = wanted;
  auto* const open = std::find(shape.begin(), shape.end(), -1);
  if (open != shape.end()) *open = 1;
  if (std::any_of(shape.begin(), shape.end(), [](auto extent) { return extent < 0; })) {
    reject("shape {} may have one extent of -1, and no other below 0", wanted);
  }
  check_info(decltype(x.info()){x.type, shape});
  if (open != shape.end()) {
    if (shape.product() == 0) reject("shape {} has a 0, so its -1 could be anything", wanted);
    *open = x.size() / shape.product();
  }
  if (shape.product() != x.size()) {
    reject("x has shape {}, whose {} elements do not fit shape {}", x.shape, x.size(), wanted);
  }
  return reshaped(x, shape);
}

template <class AnyView>
AnyView slice_view(const AnyView& x, const Slice& op, NumberIn<AnyView> from,
                   NumberIn<AnyView> to) {
  using Number = NumberIn<AnyView>;
  const int axis = resolve_axis(op.axis, x.rank());
  if (op.step == 0) reject("step must not be 0");
  const Number extent = x.shape[axis];
  if (extent == 0) return x;

  const bool forwards = op.step > 0;
  const Number highest = forwards ? extent : extent - 1;
  const auto bound = [&](Number index, Number lowest) {
    return std::clamp<Number>(index < 0 ? index + extent : index, lowest, highest);
  };
  const Number start = bound(from, 0);
  const Number stop = bound(to, forwards ? 0 : -1);
  const Number distance = forwards ? stop - start : start - stop;
  const Number count = distance > 0 ? 1 + (distance - 1) / op.step * (forwards ? 1 : -1) : 0;
  return sliced(x, axis, start, count, op.step);
}

template <class AnyView>
AnyView expand_view(const AnyView& x, const ShapeIn<AnyView>& wanted) {
  const auto shape = broadcast_shapes(x.shape, wanted);
  if (!shape) reject("x has shape {}, which does not broadcast against {}", x.shape, wanted);
  return broadcast_to(x, *shape);
}

template <class AnyView>
AnyView transpose_view(const AnyView& x, const Transpose& op) {
  Dims order = op.permutation;
  for (int axis = x.rank() - 1; op.permutation.empty() && axis >= 0; --axis) order.push_back(axis);
  if (order.size() != x.rank()) reject("permutation is {}, but x has rank {}", order, x.rank());
  resolve_axes(order, x.rank());
  for (std::int64_t& axis : order) axis = resolve_axis(axis, x.rank());
  return permuted(x, order);
}

template <class AnyView>
std::optional<AnyView> squeeze_view(const AnyView& x, const Squeeze& op) {
  const std::bitset<kMaxRank> named = resolve_axes(op.axes, x.rank());
  ShapeIn<AnyView> shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (named[axis] && x.shape[axis] != 1) {
      reject("axis {} of shape {} does not have extent 1", axis, x.shape);
    }
    if (op.axes.empty() ? x.shape[axis] != 1 : !named[axis]) shape.push_back(x.shape[axis]);
  }
  return reshaped(x, shape);
}

template <class AnyView>
std::optional<AnyView> unsqueeze_view(const AnyView& x, const Unsqueeze& op) {
  auto shape = ShapeIn<AnyView>::filled(x.rank() + op.axes.size(), 1);
  const std::bitset<kMaxRank> added = resolve_axes(op.axes, shape.size());
  for (int axis = 0, source = 0; axis < shape.size(); ++axis) {
    if (!added[axis]) shape[axis] = x.shape[source++];
  }
  return reshaped(x, shape);
}

// For the operators that have no extents of their own.
template <class AnyView>
std::optional<AnyView> view_by_axes(const Operator& op, const AnyView& x) {
  if (const auto* transpose = std::get_if<Transpose>(&op)) return transpose_view(x, *transpose);
  if (const auto* squeeze = std::get_if<Squeeze>(&op)) return squeeze_view(x, *squeeze);
  if (const auto* unsqueeze = std::get_if<Unsqueeze>(&op)) return unsqueeze_view(x, *unsqueeze);
  return std::nullopt;
}

}  // namespace

std::optional<View> view_of(const Operator& op, const View& x) {
  if (const auto* reshape = std::get_if<Reshape>(&op)) return reshape_view(x, reshape->shape);
  if (const auto* expand = std::get_if<Expand>(&op)) return expand_view(x, expand->shape);
  if (const auto* slice = std::get_if<Slice>(&op))
    return slice_view(x, *slice, slice->start, slice->stop);
  return view_by_axes(op, x);
}

std::optional<SymbolicView> view_of(const Operator& op, Extents extents, const SymbolicView& x) {
  if (std::holds_alternative<Reshape>(op)) return reshape_view(x, Shape(extents));
  if (std::holds_alternative<Expand>(op)) return expand_view(x, Shape(extents));
  if (const auto* slice = std::get_if<Slice>(&op))
    return slice_view(x, *slice, extents[0], extents[1]);
  return view_by_axes(op, x);
}

}  // namespace tercet::operators
