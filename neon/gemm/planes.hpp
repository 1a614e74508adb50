// The tiles of a depthwise convolution, whatever the arithmetic.
//
// A tile's input is copied, with its padding, into planes: one for each phase of the strides that
// a tap falls on. All planes and the tile's sums have one pitch. Each tap is then a fixed offset
// from a sum's index, so the tile is one long filter that fills vectors however narrow the image.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "neon/gemm/copier.hpp"
#include "neon/gemm/geometry.hpp"
#include "neon/gemm/multiply.hpp"

namespace tercet::neon::gemm {

class Planes {
 public:
  /// A part of one plane of one output channel.
  struct Tile {
    std::int64_t image;
    std::int64_t channel;
    std::int64_t z;
    Range rows;
    Range columns;
  };

  /// Whether the method applies, and beats a matrix product.
  static bool suit(const Geometry& geometry);

  explicit Planes(const Geometry& geometry);

  /// Of a kernel whose work items are the tiles.
  KernelTraits traits(std::string name, std::size_t scratch_bytes) const;
  Tile take_tile(Window& window) const;

  /// Writes value_count() elements, unconverted.
  void gather(const Bindings& bindings, const Tile& tile, std::byte* planes) const;
  /// The tile's rows, with the output seen as one matrix that is as wide as a line.
  Range output_rows(const Tile& tile) const;

  // All in elements.
  std::span<const std::int32_t> offsets() const { return offsets_; }
  std::int64_t pitch() const { return pitch_; }
  std::int64_t tile_size() const { return tile_height_ * tile_width_; }
  /// The last vector of sums may read past the last plane.
  std::int64_t value_count() const { return std::ssize(phases_) * plane_size_ + kFilterUnit; }
  std::int64_t most_sums() const { return tile_height_ * pitch_ + kFilterUnit; }
  std::int64_t sum_count(const Tile& tile) const {
    return round_up((tile.rows.count - 1) * pitch_ + tile.columns.count, kFilterUnit);
  }

 private:
  struct Phase {
    std::int64_t z_tap;
    std::int64_t y;
    std::int64_t x;

    friend bool operator==(const Phase&, const Phase&) = default;
  };

  std::int64_t channels() const { return geometry_.groups * geometry_.group_outputs; }
  std::int64_t row_tiles() const { return divide_up(geometry_.height.output, tile_height_); }
  std::int64_t column_tiles() const { return divide_up(geometry_.width.output, tile_width_); }
  void place_taps();

  Geometry geometry_;
  std::int64_t element_size_;
  std::int64_t tile_height_;
  std::int64_t tile_width_;
  std::int64_t halo_rows_;
  std::int64_t pitch_;
  std::int64_t plane_size_;
  std::vector<Phase> phases_;
  std::vector<std::int32_t> offsets_;
  Copier copier_;
};

}  // namespace tercet::neon::gemm
