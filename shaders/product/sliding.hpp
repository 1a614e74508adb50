// How a convolution's window slides along one spatial axis, in any layout.
#pragma once

#include "core/kernels/primitive.hpp"
#include "shaders/launch/pass.hpp"

namespace tercet::shaders::product {

/// The most taps of a window in one dispatch. With so few, 20 bits of reciprocal divide exactly.
inline constexpr std::int64_t kMaxTaps = 1024;

class SlidingAxis {
 public:
  /// Axis 0, 1 or 2 of the options, with its extents in the input, the weights and the output.
  /// Throws ErrorCode::Unsupported if its positions do not fit 32 bits.
  SlidingAxis(const ConvolutionPrimitive& options, int axis, std::int64_t input, std::int64_t taps,
              std::int64_t outputs);

  /// The input positions to bind for these outputs and taps. Those that meet only padding still
  /// bind one.
  Range bound(Range outputs, Range taps) const;

  /// Adds x_origin, x_extent, x_taps and so on, with z or y for the first two axes. x_reach is the
  /// distance from the first tap of `neighbours` outputs to their last.
  void add_to(Parameters& parameters, Range outputs, Range taps, std::int64_t neighbours,
              std::int64_t input_stride, std::int64_t weight_stride) const;

  std::int64_t input() const { return input_; }
  std::int64_t pad() const { return pad_; }
  std::int64_t stride() const { return stride_; }
  std::int64_t dilation() const { return dilation_; }

 private:
  // The input positions that are met, and the first of all positions, which may be padding,
  // relative to those.
  struct Reach {
    Range inside;
    std::int64_t origin;
  };

  Reach reach_of(Range outputs, Range taps) const;

  int axis_;
  std::int64_t input_;
  std::int64_t stride_;
  std::int64_t dilation_;
  std::int64_t pad_;
};

}  // namespace tercet::shaders::product
