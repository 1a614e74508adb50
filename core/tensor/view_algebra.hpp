// The functions on views, written once for View and for SymbolicView. view.hpp describes them.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "core/tensor/view.hpp"

namespace tercet {

/// Throws if Dims cannot hold so many.
void check_rank(std::int64_t rank);

/// Dims or Shape.
template <class AnyView>
using ShapeIn = decltype(AnyView::shape);
/// An integer or an Extent.
template <class AnyView>
using NumberIn = decltype(AnyView::offset);

}  // namespace tercet

namespace tercet::view_algebra {

template <class AnyView>
AnyView dense(DataType type, const ShapeIn<AnyView>& shape) {
  AnyView view{type, shape, shape};
  NumberIn<AnyView> stride = 1;
  for (int axis = view.rank() - 1; axis >= 0; --axis) {
    view.strides[axis] = stride;
    stride *= std::max<NumberIn<AnyView>>(view.shape[axis], 1);
  }
  return view;
}

template <class AnyView>
bool is_contiguous(const AnyView& view) {
  if (view.size() == 0) return true;
  NumberIn<AnyView> expected = 1;
  for (int axis = view.rank() - 1; axis >= 0; --axis) {
    if (view.shape[axis] != 1 && view.strides[axis] != expected) return false;
    expected *= view.shape[axis];
  }
  return true;
}

template <class AnyView>
std::pair<NumberIn<AnyView>, NumberIn<AnyView>> footprint(const AnyView& view) {
  if (view.size() == 0) return {};
  std::pair span{view.offset, view.offset + 1};
  for (int axis = 0; axis < view.rank(); ++axis) {
    const NumberIn<AnyView> reach = (view.shape[axis] - 1) * view.strides[axis];
    (reach < 0 ? span.first : span.second) += reach;
  }
  return span;
}

template <class AnyShape>
std::optional<AnyShape> broadcast_shapes(const AnyShape& a, const AnyShape& b) {
  const AnyShape& shorter = a.size() < b.size() ? a : b;
  AnyShape result = a.size() < b.size() ? b : a;
  const int skipped = result.size() - shorter.size();
  for (int axis = 0; axis < shorter.size(); ++axis) {
    auto& extent = result[skipped + axis];
    if (extent == 1) extent = shorter[axis];
    if (shorter[axis] != 1 && shorter[axis] != extent) return std::nullopt;
  }
  return result;
}

template <class AnyView>
AnyView broadcast_to(const AnyView& view, const ShapeIn<AnyView>& shape) {
  AnyView result{view.type, shape, ShapeIn<AnyView>::filled(shape.size(), 0), view.offset};
  const int added = shape.size() - view.rank();
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.shape[axis] != 1) result.strides[added + axis] = view.strides[axis];
  }
  return result;
}

template <class AnyView>
AnyView permuted(const AnyView& view, const Dims& permutation) {
  AnyView result = view;
  for (int axis = 0; axis < view.rank(); ++axis) {
    const int source = static_cast<int>(permutation[axis]);
    result.shape[axis] = view.shape[source];
    result.strides[axis] = view.strides[source];
  }
  return result;
}

template <class AnyView>
AnyView sliced(const AnyView& view, int axis, NumberIn<AnyView> start, NumberIn<AnyView> count,
               std::int64_t step) {
  AnyView result = view;
  result.shape[axis] = count;
  if (count > 0) result.offset += start * view.strides[axis];
  if (count > 1) result.strides[axis] *= step;  // An unused step may be large enough to overflow.
  return result;
}

template <class AnyView>
int coalesce(std::span<AnyView> views, int from, int to) {
  const auto erase_axis = [&](int axis) {
    for (AnyView& view : views) {
      view.shape.erase(axis);
      view.strides.erase(axis);
    }
    --to;
  };
  for (int axis = to - 1; axis >= from; --axis) {
    if (views[0].shape[axis] == 1) erase_axis(axis);
  }
  for (int outer = to - 2; outer >= from; --outer) {
    const bool even = std::all_of(views.begin(), views.end(), [outer](const AnyView& view) {
      return view.strides[outer] == view.strides[outer + 1] * view.shape[outer + 1];
    });
    if (!even) continue;
    for (AnyView& view : views) view.shape[outer + 1] *= view.shape[outer];
    erase_axis(outer);
  }
  return to - from;
}

template <class AnyView>
std::optional<AnyView> reshaped(const AnyView& view, const ShapeIn<AnyView>& shape) {
  auto result = dense<AnyView>(view.type, shape);
  result.offset = view.offset;
  if (is_contiguous(view)) return result;

  // Each evenly stepped run of the source must be cut into whole axes of the result.
  AnyView runs = view;
  int run = view_algebra::coalesce<AnyView>({&runs, 1}, 0, runs.rank()) - 1;
  NumberIn<AnyView> taken = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    if (shape[axis] == 1) continue;
    result.strides[axis] = runs.strides[run] * taken;
    taken *= shape[axis];
    if (taken > runs.shape[run]) return std::nullopt;
    if (taken == runs.shape[run]) {
      taken = 1;
      --run;
    }
  }
  return result;
}

}  // namespace tercet::view_algebra
