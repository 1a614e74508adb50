// The parts in which a product's output is computed.
#pragma once

#include "neon/product/matrix.hpp"

namespace tercet::neon::product {

/// The fewest multiply-adds that are worth handing to another thread.
inline constexpr std::int64_t kThreadWork = std::int64_t{1} << 18;

/// A rectangle of one plane of an image, and some of its channels, which are the product's columns.
/// A matrix is an image of one line, whose pixels are its rows.
struct Tile {
  std::int64_t rows() const { return lines.count * pixels.count; }

  friend bool operator==(const Tile&, const Tile&) = default;

  std::int64_t image = -1;
  std::int64_t plane = 0;
  Range lines;
  Range pixels;
  Range columns;
};

/// Of the largest tile.
struct TileExtents {
  std::int64_t rows() const { return lines * pixels; }

  std::int64_t lines = 1;
  std::int64_t pixels = 1;
  std::int64_t columns = 1;
};

}  // namespace tercet::neon::product
