// The usual maps after a convolution, in one pass over a tile: batch norm, residual add, clipping.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "neon/blocked/layer.hpp"

namespace tercet::neon::blocked {

/// A run of float32 arithmetic, each step on the last result and a constant, a value per channel or
/// another blocked tensor. It gives the bits that a map of its own would.
class ChannelChain {
 public:
  static constexpr std::size_t kMostLinks = 8;

  /// A link, for one run of pixels.
  struct Step {
    ElementOp op;
    bool is_per_pixel;
    const float* operand;  ///< A vector, or one for each pixel.
  };

  /// If the spec's map is such a run, and the output's blocks are vectors.
  static std::optional<ChannelChain> match(const Layer& layer, const KernelSpec& spec);

  /// Works in place on `pixels` of one block of channels, which lie at `values`.
  void apply(const Bindings& bindings, std::int64_t image, std::int64_t block, Range pixels,
             std::byte* values) const;

 private:
  struct Link {
    ElementOp op;
    std::optional<std::size_t> input{};  // Of the bindings.
    View view{};                         // [images, blocks, pixels, block]
    std::array<float, 16> constant{};
  };

  ChannelChain();

  std::vector<Link> links_;
  void (*function_)(std::span<const Step>, float*, std::int64_t);
};

}  // namespace tercet::neon::blocked
