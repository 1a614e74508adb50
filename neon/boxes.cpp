#include "neon/boxes.hpp"

#include <algorithm>
#include <numeric>

namespace tercet::neon {

Box leading_box(const Dims& shape, Window range) {
  Box box{shape, shape};
  std::int64_t position = range.begin;
  std::int64_t room = range.size();
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    const std::int64_t extent = shape[axis];
    box.start[axis] = axis == 0 ? position : position % extent;
    box.extents[axis] = std::min(room, extent - box.start[axis]);
    if (axis == 0) break;
    position /= extent;
    room = box.extents[axis] == extent ? room / extent : 1;
  }
  return box;
}

Dims choose_tile(const Dims& shape, std::int64_t capacity, std::optional<int> transposed) {
  Dims tile = shape;
  std::int64_t size = 1;
  if (transposed) {
    std::int64_t side = 1;
    while (4 * side * side <= capacity) side *= 2;
    size = tile[*transposed] =
        std::min(shape[*transposed], std::max(side, capacity / shape.back()));
  }
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    if (axis == transposed) continue;
    if (size * shape[axis] > capacity) {
      const std::int64_t room = capacity / size;
      const std::int64_t multiple = kWholePacks / std::gcd(size, kWholePacks);
      tile[axis] = room < multiple ? room : room - room % multiple;
      capacity = size * tile[axis];  // Outer axes get 1.
    }
    size *= tile[axis];
  }
  return tile;
}

}  // namespace tercet::neon
