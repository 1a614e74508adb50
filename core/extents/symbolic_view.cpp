#include "core/extents/symbolic_view.hpp"

#include "core/tensor/view_algebra.hpp"

namespace tercet {

SymbolicView SymbolicView::dense(const SymbolicInfo& info) {
  return view_algebra::dense<SymbolicView>(info.type, info.shape);
}

bool SymbolicView::is_contiguous() const { return view_algebra::is_contiguous(*this); }

bool is_same(const SymbolicView& a, const SymbolicView& b) {
  return a.type == b.type && is_same(a.offset, b.offset) && is_same(a.shape, b.shape) &&
         is_same(a.strides, b.strides);
}

Extent reach_of(const SymbolicView& view) { return view_algebra::footprint(view).second; }

std::optional<View> fixed_part_of(const SymbolicView& view) {
  SymbolicView part = view;
  for (int axis = 0; axis < part.rank(); ++axis) {
    if (is_same(part.strides[axis], 0) && part.shape[axis] > 1) part.shape[axis] = 1;
  }
  const View example = part.example();
  return is_same(part, symbolic(example)) ? std::optional(example) : std::nullopt;
}

SymbolicView broadcast_to(const SymbolicView& view, const Shape& shape) {
  return view_algebra::broadcast_to(view, shape);
}

SymbolicView permuted(const SymbolicView& view, const Dims& permutation) {
  return view_algebra::permuted(view, permutation);
}

SymbolicView sliced(const SymbolicView& view, int axis, Extent start, Extent count,
                    std::int64_t step) {
  return view_algebra::sliced(view, axis, start, count, step);
}

std::optional<SymbolicView> reshaped(const SymbolicView& view, const Shape& shape) {
  return view_algebra::reshaped(view, shape);
}

}  // namespace tercet
