// A product's left factor: the rows of a matrix, or the windows of an image.
#pragma once

#include <memory>

#include "neon/product/right_factor.hpp"
#include "neon/product/staged_image.hpp"

namespace tercet::neon::product {

class LeftFactor {
 public:
  /// What a thread's scratch memory holds.
  struct Held {
    StagedImage::Held image;
    std::int64_t terms = -1;
    const std::byte* rows = nullptr;
  };

  virtual ~LeftFactor() = default;

  /// The tile's image is the factor's batch, and it has no columns. Valid until the next call.
  virtual LeftRows fetch(Inputs inputs, const Tile& tile, const DepthBlock& block, Held& held,
                         std::byte* scratch) const = 0;
};

using LeftFactorPtr = std::unique_ptr<const LeftFactor>;

/// `factor` is [batches, rows, depth].
LeftFactorPtr matrix_rows(Factor factor, const Scheme& scheme, std::int64_t tile_rows,
                          ScratchLayout& layout);

/// The terms of a window are in the order [z, y, x, channel], in runs of this length.
std::int64_t window_run_length(const Geometry& geometry);

/// A batch for each image and group. A tile has whole lines, or a part of one.
LeftFactorPtr window_rows(const Geometry& geometry, const Scheme& scheme,
                          const TileExtents& extents, ScratchLayout& layout);

}  // namespace tercet::neon::product
