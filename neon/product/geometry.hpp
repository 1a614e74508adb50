// Which input elements a convolution's outputs and taps meet.
#pragma once

#include <optional>

#include "neon/product/operand.hpp"

namespace tercet::neon::product {

/// One spatial axis. A position is an index of the input, and is padding outside [0, input).
struct Axis {
  std::int64_t input = 1;
  std::int64_t output = 1;
  std::int64_t taps = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t pad = 0;
  std::int64_t step = 0;  ///< Bytes from one position to the next.

  std::int64_t position(std::int64_t output_index, std::int64_t tap) const {
    return output_index * stride + tap * dilation - pad;
  }
  /// Whether each output reads just its own position.
  bool is_pointwise() const { return taps == 1 && stride == 1 && pad == 0 && output == input; }
  bool contains(std::int64_t position) const { return position >= 0 && position < input; }

  /// The i in [0, count) for which `first + i * stride` is not padding.
  Range inside(std::int64_t first, std::int64_t count) const {
    const std::int64_t begin = std::min(count, strides_to_cover(-first));
    return {begin, std::min(count, strides_to_cover(input - first)) - begin};
  }

  /// Bytes from one of those to the next. A stride above the input's extent is never taken.
  std::int64_t stride_step() const { return std::min(stride, input) * step; }

 private:
  std::int64_t strides_to_cover(std::int64_t distance) const {
    if (distance <= 0) return 0;
    return stride == 1 ? distance : divide_up(distance, stride);
  }
};

/// That of [N, C, D, H, W]. A tensor in blocks of channels has one more axis.
inline constexpr int kPlainRank = 5;

struct Geometry {
  Geometry(const ConvolutionPrimitive& convolution, const KernelSpec& spec);

  std::int64_t taps() const { return depth.taps * height.taps * width.taps; }
  std::int64_t pixels() const { return depth.output * height.output * width.output; }
  bool is_pointwise() const {
    return depth.is_pointwise() && height.is_pointwise() && width.is_pointwise();
  }

  std::int64_t outputs() const { return groups * group_outputs; }
  /// Whether a pixel's channels are adjacent.
  bool is_channels_last() const {
    return block == 1 && (channel_step == size() || groups * group_inputs == 1);
  }
  std::int64_t size() const { return static_cast<std::int64_t>(size_of(type)); }

  /// The first element of one of x's blocks of channels.
  const std::byte* channel(Inputs inputs, std::int64_t image, std::int64_t index) const {
    return inputs[0]->host_data() + (offset + image * image_step + index * channel_step);
  }

  /// What each byte of the padding reads as: zero, or the zero point of an 8-bit x.
  std::byte padding(Inputs inputs) const {
    return zero_point_offset ? inputs[2]->host_data()[*zero_point_offset] : std::byte{0};
  }

  DataType type;
  std::int64_t images;
  std::int64_t groups;
  std::int64_t group_inputs;   ///< Channels.
  std::int64_t group_outputs;  ///< Channels.
  Axis depth;
  Axis height;
  Axis width;
  std::int64_t offset;  ///< Of x, in bytes, like the steps.
  std::int64_t image_step;
  std::int64_t channel_step;   ///< From one block to the next.
  std::int64_t block = 1;      ///< The channels in one.
  std::int64_t lane_step = 0;  ///< Within one.
  std::optional<std::int64_t> zero_point_offset;
};

}  // namespace tercet::neon::product
