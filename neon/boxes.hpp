// Cutting a range of elements in row-major order into boxes, and a box into tiles.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "tercet/dims.hpp"
#include "tercet/kernel.hpp"

namespace tercet::neon {

/// A multiple of the elements that any target's array functions take at a time.
inline constexpr std::int64_t kWholePacks = 64;

/// The indices [start, start + extents) along each axis.
struct Box {
  Dims start;
  Dims extents;
};

/// The strides of a row-major box.
inline Dims dense_strides(const Dims& extents) {
  Dims strides = extents;
  std::int64_t stride = 1;
  for (int axis = extents.size() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= extents[axis];
  }
  return strides;
}

inline Dims joined(Dims outer, const Dims& inner) {
  for (const std::int64_t value : inner) outer.push_back(value);
  return outer;
}

/// `values[order[0]]`, `values[order[1]]`, ...
inline Dims in_order(const Dims& values, const Dims& order) {
  Dims result = order;
  for (std::int64_t& value : result) value = values[static_cast<int>(value)];
  return result;
}

inline std::int64_t offset_of(const Dims& index, const Dims& strides) {
  std::int64_t offset = 0;
  for (int axis = 0; axis < index.size(); ++axis) offset += index[axis] * strides[axis];
  return offset;
}

/// The largest box that starts at element `range.begin` of `shape` and holds only the next elements
/// of `range`. Fewer than two per axis cover any range.
Box leading_box(const Dims& shape, Window range);

/// A tile of at most `capacity` elements, which is a row-major run. With a `transposed` axis it is
/// nearly square in that and the last, so that views contiguous along either use whole cache lines.
Dims choose_tile(const Dims& shape, std::int64_t capacity, std::optional<int> transposed = {});

/// Calls `visit(piece)` for the pieces of `box`, which are at most `tile`, in row-major order.
template <class Visit>
void for_each_tile(const Box& box, const Dims& tile, const Visit& visit) {
  Box piece = box;
  const auto place = [&](int axis, std::int64_t done) {
    piece.start[axis] = box.start[axis] + done;
    piece.extents[axis] = std::min(tile[axis], box.extents[axis] - done);
  };
  for (int axis = 0; axis < tile.size(); ++axis) place(axis, 0);
  for (int axis = 0; axis >= 0;) {
    visit(piece);
    for (axis = tile.size() - 1; axis >= 0; --axis) {
      const std::int64_t done = piece.start[axis] - box.start[axis] + piece.extents[axis];
      const bool wraps = done == box.extents[axis];
      place(axis, wraps ? 0 : done);
      if (!wraps) break;
    }
  }
}

}  // namespace tercet::neon
