// How a convolution's window slides along one spatial axis, in any layout.
#pragma once

#include <array>
#include <span>

#include "shaders/gemm/product.hpp"

namespace tercet::shaders::gemm {

class SlidingAxis {
 public:
  /// Axis 0, 1 or 2 of the options, with its extents in the input, the weights and the output.
  /// Throws ErrorCode::Unsupported if its positions do not fit 32 bits.
  SlidingAxis(const ConvolutionPrimitive& options, int axis, std::int64_t input, std::int64_t taps,
              std::int64_t outputs);

  /// The input positions to bind for these outputs and taps. Those that meet only padding still
  /// bind one.
  Range bound(Range outputs, Range taps) const;

  /// Adds x_origin, x_extent, x_taps and so on, with z or y for the first two axes.
  void add_to(Parameters& parameters, Range outputs, Range taps, std::int64_t input_stride,
              std::int64_t weight_stride) const;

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

/// The axes of work for the terms: channels, and then the three axes of taps. Their limits decide
/// where a long sum is cut, and so its order.
std::array<WorkAxis, 4> term_axes(const Dims& channels_and_taps, std::int64_t channel_granule);

/// Sets the terms, is_first and is_last of `part`, from its ranges of those axes.
void set_terms(ProductPart& part, std::span<const Range> ranges, std::span<const WorkAxis> axes);

/// Where an operand is wider than a binding, the terms may be cut to fit. Such cuts change the
/// order of a sum, and where they fall depends on the type of the output. So this throws
/// ErrorCode::Unsupported if a spec with a fused store has such an operand.
void check_sums_keep_their_order(const KernelSpec& spec, const GpuLimits& limits);

}  // namespace tercet::shaders::gemm
