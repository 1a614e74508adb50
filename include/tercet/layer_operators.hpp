// The descriptors of neural networks' layers. operators.hpp has the general ones, and layers.hpp
// the functions.
#pragma once

#include <cstdint>
#include <vector>

#include "tercet/dims.hpp"

namespace tercet {

/// All but Relu are for floats. docs/operators.md has each formula.
enum class ActivationOp {
  Relu,
  Sigmoid,
  Tanh,
  LeakyRelu,    ///< Takes alpha.
  Elu,          ///< Takes alpha.
  Selu,         ///< Takes alpha, and the scale as beta.
  Celu,         ///< Takes alpha.
  HardSigmoid,  ///< Takes the slope as alpha, and the offset as beta.
  HardSwish,
  Gelu,
  GeluTanh,
  Swish,  ///< Takes alpha.
  Mish,
  Softplus,
  Softsign,
  ThresholdedRelu,  ///< Takes the threshold as alpha.
  Shrink,           ///< Takes the threshold as alpha, and the bias as beta.
};

/// Input: x. Alpha and beta default to ONNX's values for the `op` that it is constructed with.
struct Activation {
  static constexpr float usual_alpha(ActivationOp op) {
    switch (op) {
      case ActivationOp::LeakyRelu: return 0.01F;
      case ActivationOp::Selu: return 1.67326319F;
      case ActivationOp::HardSigmoid: return 0.2F;
      case ActivationOp::Shrink: return 0.5F;
      default: return 1;
    }
  }
  static constexpr float usual_beta(ActivationOp op) {
    return op == ActivationOp::Selu ? 1.05070102F : op == ActivationOp::HardSigmoid ? 0.5F : 0;
  }

  ActivationOp op = ActivationOp::Relu;
  float alpha = usual_alpha(op);
  float beta = usual_beta(op);

  friend bool operator==(const Activation&, const Activation&) = default;
};

/// For Normalize.
enum class NormalizeOp {
  Softmax,
  LogSoftmax,
  LayerNorm,  ///< (x - mean) / sqrt(variance + epsilon)
  RmsNorm,    ///< x / sqrt(mean of squares + epsilon)
};

/// Inputs: x and, for the two norms, optionally a scale and then a bias, which have x's type and
/// broadcast to its shape. The 16-bit floats are computed in float32, and rounded once.
struct Normalize {
  NormalizeOp op = NormalizeOp::Softmax;
  Dims axes{-1};  ///< Normalised together. Empty means all.
  float epsilon = 1e-5F;

  friend bool operator==(const Normalize&, const Normalize&) = default;
};

/// Inputs: x [N, C, spatial...], weights [M, C / groups, kernel...] and optionally bias [M], with
/// 1 to 3 spatial axes. Each list has a value per spatial axis, or is empty for the default.
struct Convolution {
  Dims strides{};     ///< Default 1.
  Dims dilations{};   ///< Default 1.
  Dims pads_begin{};  ///< Default 0.
  Dims pads_end{};    ///< Default 0.
  std::int64_t groups = 1;

  friend bool operator==(const Convolution&, const Convolution&) = default;
};

/// For transposed_convolution(). The lists are as in Convolution, but the pads crop the output, and
/// a negative one extends it.
struct TransposedConvolution {
  Dims strides{};
  Dims dilations{};
  Dims pads_begin{};
  Dims pads_end{};
  Dims output_padding{};  ///< Extends the end of each axis.
  std::int64_t groups = 1;

  friend bool operator==(const TransposedConvolution&, const TransposedConvolution&) = default;
};

/// For Pool.
enum class PoolOp {
  Max,  ///< Propagates NaN.
  Average,
  ArgMax,  ///< The int64 row-major position, within its channel, of the first maximum.
};

/// Input: x [N, C, spatial...]. Up to three spatial axes are pooled, and a fourth may follow that
/// is not. Each list has a value per spatial axis; all but `window` may be empty for the default. A
/// window that overhangs the padded input by less than a stride gives one result.
struct Pool {
  PoolOp op = PoolOp::Max;
  Dims window{};
  Dims strides{};              ///< Default 1.
  Dims dilations{};            ///< Default 1.
  Dims pads_begin{};           ///< Default 0.
  Dims pads_end{};             ///< Default 0.
  bool ceil_mode = false;      ///< Keeps a last window that overhangs the end.
  bool count_padding = false;  ///< Padding counts in an average's divisor.

  friend bool operator==(const Pool&, const Pool&) = default;
};

/// ONNX's mode of Resize.
enum class Interpolation { Nearest, Linear, Cubic };

/// Where an output element lies in the input: ONNX's coordinate_transformation_mode.
enum class ResizeCoordinates {
  HalfPixel,
  HalfPixelSymmetric,
  PytorchHalfPixel,
  AlignCorners,
  Asymmetric,
  TfHalfPixelForNearest,
  CropAndResize,
};

/// ONNX's nearest_mode.
enum class NearestRounding { HalfDown, HalfUp, Floor, Ceil };

/// Input: x. Resamples any of its axes, as ONNX's Resize. Give `shape`, `scales` or both.
struct Resize {
  Dims shape{};                  ///< Default: x's extents times the scales, rounded down.
  std::vector<double> scales{};  ///< One per axis. Default: the ratios of the extents.
  Interpolation interpolation = Interpolation::Nearest;
  ResizeCoordinates coordinates = ResizeCoordinates::HalfPixel;
  NearestRounding rounding = NearestRounding::HalfDown;
  float cubic_coefficient = -0.75F;
  bool exclude_outside = false;  ///< Drops taps outside x, where the default repeats its edge.
  bool antialias = false;        ///< Widens the filter when shrinking.
  std::vector<double>
      region{};             ///< For CropAndResize: each axis's start, then each end, in [0, 1].
  float outside_value = 0;  ///< For CropAndResize.

  friend bool operator==(const Resize&, const Resize&) = default;
};

/// Inputs: x, a scale of its type, and an integer zero point, which all broadcast. The output,
/// round(x / scale) + zero point, saturates to the zero point's type. It is the same on every
/// device.
struct Quantize {
  friend bool operator==(const Quantize&, const Quantize&) = default;
};

/// Inputs: x, of integers or of narrow floats; a float scale; and a zero point of x's type, which
/// all broadcast. The output, (x - zero point) * scale, has the scale's type.
struct Dequantize {
  friend bool operator==(const Dequantize&, const Dequantize&) = default;
};

/// Inputs: a and b as for MatMul, each int8 or uint8, and then a zero point of the same type for
/// each, which broadcasts to [..., M, 1] for a and to [..., 1, N] for b. The int32 output is the
/// exact product of the differences; it wraps.
struct IntegerMatMul {
  friend bool operator==(const IntegerMatMul&, const IntegerMatMul&) = default;
};

/// Inputs: x and weights as for Convolution, each int8 or uint8, and then a zero point of the same
/// type for each: one for x, and one or [M] for the weights. Padding reads as x's zero point. The
/// int32 output is exact; it wraps.
struct IntegerConvolution {
  Convolution options{};

  friend bool operator==(const IntegerConvolution&, const IntegerConvolution&) = default;
};

}  // namespace tercet
