// The input that a tile of a convolution reads, as a small grid of positions.
#pragma once

#include <array>

#include "neon/product/geometry.hpp"
#include "neon/product/tile.hpp"

namespace tercet::neon::product {

/// Along one axis, the positions are all from the first that the tile reads to the last, or else a
/// run for each tap, whichever are fewer.
struct AxisReach {
  AxisReach(const Axis& axis, std::int64_t outputs);

  Axis axis;
  bool is_by_tap;
  std::int64_t positions;
  std::int64_t output_stride;  ///< In positions, like the next.
  std::int64_t tap_stride;
};

class Reach {
 public:
  Reach(const Geometry& geometry, const TileExtents& extents);

  std::int64_t positions() const { return axes_[0].positions * strides_[0]; }
  /// How far apart in the grid two neighbouring outputs read, by line or by pixel.
  std::int64_t line_stride() const { return axes_[1].output_stride * strides_[1]; }
  std::int64_t pixel_stride() const { return axes_[2].output_stride; }
  /// From an output's first tap to its tap number `tap`, in row-major order.
  std::int64_t position_of(std::int64_t tap) const;
  bool has_adjacent_taps() const { return axes_[2].tap_stride == 1; }

  /// Equal for tiles that have padding in the same positions, and empty if a tile has none.
  using Padding = std::optional<std::array<Range, 3>>;
  Padding padding_of(const Tile& tile) const;

  /// Positions that are not padding, and are evenly spaced in x.
  struct Box {
    std::int64_t offset;    ///< In x's image, in bytes, like the steps.
    std::int64_t position;  ///< In the grid, which is row-major.
    std::array<std::int64_t, 3> extents;
    std::array<std::int64_t, 3> steps;
  };
  const std::array<std::int64_t, 3>& strides() const { return strides_; }

  /// Together the boxes are all that the tile reads of x.
  template <class Visit>
  void for_each_box(const Tile& tile, const Visit& visit) const {
    for (std::int64_t i = 0; i < run_count(0); ++i) {
      const Run z = run_of(0, {tile.plane, 1}, i);
      for (std::int64_t j = 0; j < run_count(1) && z.count > 0; ++j) {
        const Run y = run_of(1, tile.lines, j);
        for (std::int64_t k = 0; k < run_count(2) && y.count > 0; ++k) {
          const Run x = run_of(2, tile.pixels, k);
          if (x.count == 0) continue;
          visit(Box{z.offset + y.offset + x.offset,
                    z.position + y.position + x.position,
                    {z.count, y.count, x.count},
                    {z.step, y.step, x.step}});
        }
      }
    }
  }

 private:
  struct Run {
    std::int64_t count;
    std::int64_t offset;
    std::int64_t step;
    std::int64_t position;
  };

  std::int64_t run_count(int axis) const {
    return axes_[axis].is_by_tap ? axes_[axis].axis.taps : 1;
  }
  Run run_of(int axis, Range outputs, std::int64_t tap) const;

  std::array<AxisReach, 3> axes_;
  std::array<std::int64_t, 3> strides_;
};

/// Whether any of an axis's taps falls outside x.
bool meets_padding(const Axis& axis);

}  // namespace tercet::neon::product
