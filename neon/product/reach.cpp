#include "neon/product/reach.hpp"

namespace tercet::neon::product {
namespace {

bool meets_padding(const Axis& axis, Range outputs) {
  return !axis.contains(axis.position(outputs.first, 0)) ||
         !axis.contains(axis.position(outputs.end() - 1, axis.taps - 1));
}

}  // namespace

bool meets_padding(const Axis& axis) { return meets_padding(axis, {0, axis.output}); }

AxisReach::AxisReach(const Axis& axis, std::int64_t outputs) : axis(axis) {
  const std::int64_t span = (outputs - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1;
  is_by_tap = outputs * axis.taps < span;
  positions = is_by_tap ? outputs * axis.taps : span;
  output_stride = is_by_tap ? 1 : axis.stride;
  tap_stride = is_by_tap ? outputs : axis.dilation;
}

Reach::Reach(const Geometry& geometry, const TileExtents& extents)
    : axes_{AxisReach(geometry.depth, 1), AxisReach(geometry.height, extents.lines),
            AxisReach(geometry.width, extents.pixels)},
      strides_{axes_[1].positions * axes_[2].positions, axes_[2].positions, 1} {}

std::int64_t Reach::position_of(std::int64_t tap) const {
  std::int64_t position = 0;
  for (int i = 2; i >= 0; --i)
    position += take_digit(tap, axes_[i].axis.taps) * axes_[i].tap_stride * strides_[i];
  return position;
}

Reach::Padding Reach::padding_of(const Tile& tile) const {
  std::array outputs{Range{tile.plane, 1}, tile.lines, tile.pixels};
  bool has_padding = false;
  for (int i = 0; i < 3; ++i) {
    if (meets_padding(axes_[i].axis, outputs[i])) {
      has_padding = true;
    } else {
      outputs[i] = {};
    }
  }
  return has_padding ? Padding(outputs) : std::nullopt;
}

Reach::Run Reach::run_of(int axis, Range outputs, std::int64_t tap) const {
  const AxisReach& reach = axes_[axis];
  Axis along = reach.axis;
  const std::int64_t first = along.position(outputs.first, tap);
  std::int64_t count = outputs.count;
  if (!reach.is_by_tap) {
    count = along.position(outputs.end() - 1, along.taps - 1) - first + 1;
    along.stride = 1;
  }
  const Range inside = along.inside(first, count);
  if (inside.count <= 0) return {};
  return {.count = inside.count,
          .offset = (first + inside.first * along.stride) * along.step,
          .step = along.stride_step(),
          .position = (tap * reach.tap_stride + inside.first) * strides_[axis]};
}

}  // namespace tercet::neon::product
