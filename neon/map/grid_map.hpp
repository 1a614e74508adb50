// A map inside another kernel, which asks for boxes of a shape of its own: the grid. The grid has
// the map's elements in the map's order. The map's axes are split until each axis of the grid is a
// group of them, so that a box of the grid is a few boxes of the map.
#pragma once

#include <vector>

#include "neon/map/evaluator.hpp"

namespace tercet::neon {

/// False if a kernel's tiles are so many and so small that starting a map on each costs more than a
/// pass of its own would.
bool is_worth_fusing(std::int64_t tile_size, std::int64_t total_size);
/// Throws ErrorCode::Unsupported unless it is.
void require_worth_fusing(std::int64_t tile_size, std::int64_t total_size);

class GridMap {
 public:
  /// With `given_strides`, along the grid, Input 0 is handed over box by box, and Input i is
  /// `map.inputs[i - 1]`. Throws ErrorCode::Unsupported for strings, or if the two shapes cut
  /// across each other, as [2, 3] and [3, 2] do.
  GridMap(const FusedMap& map, const Dims& grid, const Dims& given_strides = {},
          FastMath fast_math = {});

  const MapPlan& plan() const { return plan_; }

  /// Tells `evaluator` that Input 0 of the box that starts at `start` lies at `data`.
  void give(Evaluator& evaluator, const Dims& start, const std::byte* data) const {
    evaluator.rebind(0, data, offset_of(start, given_strides_));
  }

  /// As Evaluator::evaluate(), along the axes of the grid.
  void evaluate(Evaluator& evaluator, const Box& box, std::byte* to, const Dims& strides) const;

 private:
  struct Request;

  Dims split_shape() const;
  Dims split_strides(const Dims& strides) const;
  MapPlan make_plan(const FusedMap& map, FastMath fast_math) const;
  void evaluate_from(int axis, int first_split_axis, Request& request, std::byte* to) const;

  std::vector<Dims> groups_;  // Empty for an axis of extent 1.
  Dims given_strides_;
  Dims shape_;
  MapPlan plan_;
};

}  // namespace tercet::neon
