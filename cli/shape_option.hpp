// The option --shape.
#pragma once

#include <string>
#include <vector>

#include "tercet/graph.hpp"

namespace tercet::cli {

/// An input's shape, whose extents may each be a range.
struct ShapeRange {
  std::string input;
  Dims first;
  Dims last;

  /// Of the widest range.
  std::int64_t count() const;
  /// The shape that lies `step` of `steps` along the way from the first to the last.
  Dims at(std::int64_t step, std::int64_t steps) const;
};

/// Each is NAME=1x3x224x224, with commas or x, or the extents alone for a model with one input. An
/// extent such as 4..64 is a range.
std::vector<ShapeRange> parse_shapes(const std::vector<std::string>& arguments, const Graph& graph);

}  // namespace tercet::cli
