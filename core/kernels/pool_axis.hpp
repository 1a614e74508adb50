// The geometry of a pool along one axis, which the lowering and every back end share.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/kernels/primitive.hpp"

namespace tercet {

struct PoolAxis {
  /// The indices [begin, end).
  struct Interval {
    std::int64_t begin = 0;
    std::int64_t end = 0;

    std::int64_t size() const { return end - begin; }
    friend bool operator==(const Interval&, const Interval&) = default;
  };

  std::int64_t extent = 1;
  std::int64_t outputs = 1;
  std::int64_t window = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t pad_begin = 0;
  std::int64_t pad_end = 0;

  /// Where in the input a tap lies. It is outside [0, extent) in the padding.
  std::int64_t position(std::int64_t output, std::int64_t tap = 0) const {
    return output * stride + tap * dilation - pad_begin;
  }

  /// From the first tap to the last of `count` neighbouring outputs.
  std::int64_t span(std::int64_t count) const {
    return (count - 1) * stride + (window - 1) * dilation + 1;
  }

  /// The part of the input that lies in [first, first + count). It may be empty.
  Interval inside(std::int64_t first, std::int64_t count) const {
    return {std::clamp<std::int64_t>(first, 0, extent),
            std::clamp<std::int64_t>(first + count, 0, extent)};
  }

  /// The taps of an output that lie in the input.
  Interval taps_inside(std::int64_t output) const { return taps_within(output, {0, extent}); }

  /// The positions that count in an average's divisor.
  Interval counted(bool count_padding) const {
    return count_padding ? Interval{-pad_begin, extent + pad_end} : Interval{0, extent};
  }

  Interval taps_within(std::int64_t output, Interval positions) const {
    return {taps_before(output, positions.begin), taps_before(output, positions.end)};
  }

 private:
  std::int64_t taps_before(std::int64_t output, std::int64_t limit) const {
    const std::int64_t distance = limit - position(output);
    if (distance <= 0) return 0;
    if (distance >= span(1)) return window;
    return dilation == 1 ? distance : (distance + dilation - 1) / dilation;
  }
};

/// D, H and W.
inline std::array<PoolAxis, 3> axes_of(const PoolPrimitive& pool, const KernelSpec& spec) {
  std::array<PoolAxis, 3> axes;
  for (int i = 0; i < 3; ++i) {
    axes[i] = {
        spec.inputs[0].shape[2 + i], spec.output.shape[2 + i], pool.window[i],  pool.strides[i],
        pool.dilations[i],           pool.pads_begin[i],       pool.pads_end[i]};
  }
  return axes;
}

}  // namespace tercet
