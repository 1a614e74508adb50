#include "neon/map/tiling.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>

namespace tercet::neon {
namespace {

// A multiple of the elements that any target's array functions take at a time.
constexpr std::int64_t kWholePacks = 64;

std::optional<int> contiguous_outer_axis(const View& view) {
  if (std::abs(view.strides.back()) <= 1) return std::nullopt;
  for (int axis = view.rank() - 2; axis >= 0; --axis) {
    if (std::abs(view.strides[axis]) == 1) return axis;
  }
  return std::nullopt;
}

}  // namespace

std::optional<int> transposed_axis(const KernelSpec& spec) {
  for (const View& input : spec.inputs) {
    if (const std::optional<int> axis = contiguous_outer_axis(input)) return axis;
  }
  return contiguous_outer_axis(spec.output);
}

Dims choose_tile(const Dims& shape, std::optional<int> transposed, std::int64_t capacity) {
  Dims tile = shape;
  std::int64_t size = 1;
  if (transposed) {
    const std::int64_t side = std::int64_t{1} << (std::bit_width<std::uint64_t>(capacity) - 1) / 2;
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
