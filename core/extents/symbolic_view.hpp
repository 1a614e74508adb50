// View and its functions, with extents that may be symbolic. core/tensor/view.hpp describes them.
#pragma once

#include <optional>
#include <span>

#include "core/extents/shape.hpp"
#include "core/tensor/view.hpp"

namespace tercet {

struct SymbolicView {
  DataType type = DataType::Undefined;
  Shape shape{};
  Shape strides{};
  Extent offset{};

  static SymbolicView dense(const SymbolicInfo& info);

  SymbolicInfo info() const { return {type, shape}; }
  int rank() const { return shape.size(); }
  Extent size() const { return shape.product(); }
  bool is_contiguous() const;

  View example() const { return {type, shape.example(), strides.example(), offset.example()}; }
};

inline SymbolicView symbolic(const View& view) {
  return {view.type, view.shape, view.strides, view.offset};
}

/// As for two extents.
bool is_same(const SymbolicView& a, const SymbolicView& b);

/// The end of its footprint.
Extent reach_of(const SymbolicView& view);

/// The view with extent 1 on each axis along which it repeats, if that leaves nothing symbolic.
std::optional<View> fixed_part_of(const SymbolicView& view);

SymbolicView broadcast_to(const SymbolicView& view, const Shape& shape);
SymbolicView permuted(const SymbolicView& view, const Dims& permutation);
SymbolicView sliced(const SymbolicView& view, int axis, Extent start, Extent count,
                    std::int64_t step = 1);
std::optional<SymbolicView> reshaped(const SymbolicView& view, const Shape& shape);

}  // namespace tercet
