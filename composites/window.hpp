// The attributes that say how a window slides, which convolutions and pools share.
#pragma once

#include "composites/operands.hpp"

namespace tercet::composites {

enum class AutoPad { NotSet, Valid, SameUpper, SameLower };

struct SlidingWindow {
  AutoPad auto_pad = AutoPad::NotSet;
  Dims kernel_shape;     ///< Empty if absent.
  Convolution settings;  ///< With the pads as written, and none under auto_pad.

  bool pads_to_same() const {
    return auto_pad == AutoPad::SameUpper || auto_pad == AutoPad::SameLower;
  }

  /// The settings, with auto_pad worked out for an input's and a kernel's spatial extents. Throws
  /// if kernel_shape contradicts `kernel`.
  Convolution settings_for(const Shape& extents, const Shape& kernel) const;
};

/// Reads auto_pad, kernel_shape, strides, dilations and pads.
SlidingWindow read_window(AttributeReader& node);

/// Reads group too.
SlidingWindow read_convolution_window(AttributeReader& node);

/// The extents after the first two.
Shape spatial_shape(const Tensor& tensor);

}  // namespace tercet::composites
