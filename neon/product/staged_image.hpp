// A copy of what a tile of a convolution reads, whatever x's layout: with its padding, with each
// pixel's channels adjacent, and in the type that a kernel reads.
#pragma once

#include "neon/convert.hpp"
#include "neon/product/reach.hpp"
#include "neon/product/scratch_layout.hpp"

namespace tercet::neon::product {

class StagedImage {
 public:
  /// What a thread's scratch memory holds.
  struct Held {
    Tile tile;
    Reach::Padding padding;
  };

  /// The extents' columns are the channels that a pixel has room for. Each of x's appears `repeats`
  /// times.
  StagedImage(const Geometry& geometry, const TileExtents& extents, std::int64_t repeats,
              DataType type, ScratchLayout& layout);

  const Reach& reach() const { return reach_; }
  /// The bytes from one position of the reach to the next.
  std::int64_t pixel_bytes() const { return channels_ * size_; }
  const std::byte* data(const std::byte* scratch) const { return scratch + converted_at_; }

  /// Makes the copy, unless it is held. The tile's columns are the channels to take. A unit of
  /// depth can be read past the last.
  void stage(Inputs inputs, const Tile& tile, Held& held, std::byte* scratch) const;

 private:
  void copy_box(const std::byte* image, const Reach::Box& box, Range channels, std::byte* to) const;

  Geometry geometry_;
  Reach reach_;
  std::int64_t channels_;
  std::int64_t repeats_;
  std::int64_t size_;
  std::int64_t elements_;
  ConvertFunction convert_;
  std::int64_t gathered_at_;
  std::int64_t converted_at_;
};

}  // namespace tercet::neon::product
