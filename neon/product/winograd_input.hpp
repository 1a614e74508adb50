// What a band of Winograd's tiles reads, and which of those tiles are outliers.
//
// A tile's error follows its largest input, not the terms of each output's own sum. So a tile in
// which some window is far smaller than the largest input, or that has a huge or non-finite one, is
// an outlier: it is summed directly.
#pragma once

#include "neon/product/kernels/table.hpp"
#include "neon/product/staged_image.hpp"
#include "neon/product/winograd_choice.hpp"

namespace tercet::neon::product {

class WinogradInput {
 public:
  /// For bands of up to so many outputs, which are whole tiles.
  WinogradInput(const Geometry& geometry, const WinogradForm& form, const ProductKernel& kernel,
                std::int64_t lines, std::int64_t pixels, ScratchLayout& layout);

  std::int64_t channels() const { return fold_.channels; }
  /// As it is before folding.
  const StagedImage& image() const { return image_; }

  /// Returns the folded pixels, by line and pixel. `band` is whole tiles.
  Source stage(Inputs inputs, Tile band, StagedImage::Held& held, std::byte* scratch) const;

  /// For the tile with these outputs of the staged band.
  bool is_outlier(Range lines, Range pixels, const std::byte* scratch) const;

 private:
  void fold_line(const std::byte* from, std::int64_t pixels, std::byte* to) const;

  WinogradForm form_;
  const ProductKernel* kernel_;
  WindowFold fold_;
  std::int64_t own_taps_;  // The folded pixels along x that lie wholly in a window.
  std::int64_t spare_outputs_;
  StagedImage image_;
  std::int64_t tap_bytes_;  // From one line of a window to the next.
  std::int64_t pitch_;      // Pixels in a line, like the next two after folding.
  std::int64_t pixel_bytes_;
  std::int64_t folded_at_ = 0;
  std::int64_t magnitudes_at_;
};

}  // namespace tercet::neon::product
