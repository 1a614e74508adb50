// Every matmul and convolution in one form. For each batch and group, the rows of the result are
// pixels, its columns are output channels, and each sum runs over taps and then over a depth of
// input channels. A matmul is one line of pixels with one tap.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/kernels/primitive.hpp"
#include "shaders/launch/pass.hpp"
#include "shaders/product/sliding.hpp"

namespace tercet::shaders::product {

/// The axes of the work, which follow those of the batches.
enum Axis : std::uint8_t { kGroup, kZ, kY, kX, kColumn, kDepth, kTapZ, kTapY, kTapX, kAxisCount };

template <class T>
using ByAxis = std::array<T, kAxisCount>;

/// Where an image's channels lie. They run through all the groups.
struct Channels {
  std::int64_t lane_stride = 0;
  std::int64_t block = 0;  ///< Channels in a block, or 0 if they are evenly spaced.
  std::int64_t block_stride = 0;
};

/// An operand, with a stride for each axis of the work.
struct Array {
  Slot slot = 0;
  View batches;  ///< With its type and offset.
  ByAxis<std::int64_t> strides{};
  Channels channels{};  ///< For the left and the result, instead of strides for groups and so on.
};

struct Problem {
  explicit Problem(const KernelSpec& spec);

  DataType type() const { return left.batches.type; }
  bool has_zero_points() const { return left_zero.has_value(); }
  bool has_window() const { return !sliding.empty(); }
  bool has_batches() const { return result.batches.size() * extents[kGroup] > 1; }
  std::int64_t taps() const { return extents[kTapZ] * extents[kTapY] * extents[kTapX]; }
  /// Of all batches and groups.
  std::int64_t lines() const {
    return result.batches.size() * extents[kGroup] * extents[kZ] * extents[kY];
  }

  std::string name;  ///< "integer_matmul".
  ByAxis<std::int64_t> extents{1, 1, 1, 1, 1, 1, 1, 1, 1};
  /// Lanes of the result's last block that are past the last channel, and get zeros.
  std::int64_t padding_lanes = 0;
  /// Unless it is 0, the convolution is depthwise: there is one group, and so many columns in turn
  /// read each channel of the left.
  std::int64_t multiplier = 0;
  bool has_whole_words = false;  ///< Whether zeros fill the last word of each pixel of the left.
  std::vector<SlidingAxis> sliding;  ///< For z, y and x. Empty if each pixel reads only its own.

  Array left;  ///< Its strides for kZ, kY and kX are between the input's pixels.
  Array right;
  Array result;
  std::optional<Array> bias;
  std::optional<Array> left_zero;
  std::optional<Array> right_zero;

 private:
  void read_matmul(const KernelSpec& spec);
  void read_convolution(const ConvolutionPrimitive& options, const KernelSpec& spec);
  bool flatten_pixels(const ConvolutionPrimitive& options, const View& x, const View& output);
  void make_depthwise();
};

}  // namespace tercet::shaders::product
