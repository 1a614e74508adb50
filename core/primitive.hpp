// The kernel families that a back end implements. Every operator is lowered onto these, in a normal
// form that is already validated, and in which no view is empty.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "core/expression.hpp"
#include "core/view.hpp"

namespace tercet {

/// output = expression(inputs). All views have one shape, coalesced and of rank 1 or more, and any
/// strides. The output may be an input in place. An input that the expression ignores may be there.
struct MapPrimitive {
  Expression expression;
};

enum class Reduction : std::uint8_t { Sum, Mean, Product, Min, Max, ArgMin, ArgMax };

/// One input, [kept axes..., reduced axes...], with any strides; each group is coalesced. There may
/// be no kept axis. The output is contiguous, with the kept axes' shape.
///
/// The output has the input's type, but int32 or int64 for ArgMin and ArgMax, which have one
/// reduced axis and take -0 as equal to +0. Min and Max take -0 as less. Mean is not for integers,
/// and only Sum, Mean and Product are for complex numbers.
struct ReducePrimitive {
  Reduction reduction = Reduction::Sum;
  int reduced_rank = 1;
  bool select_last_index = false;
};

/// Inputs a [batch..., M, K] and b [batch..., K, N], with any strides; the batch axes are broadcast
/// and coalesced, and there may be none. The output [batch..., M, N] is contiguous. All have one
/// type, a float or an integer.
struct MatMulPrimitive {};

/// Inputs x [N, C, D, H, W], weights [M, C / groups, kD, kH, kW] and optionally bias [M], with any
/// strides. The output [N, M, oD, oH, oW] is contiguous. All have one float type. Spatial axes that
/// do nothing come first. Padding reads as zero; its amount at the end follows from the output.
struct ConvolutionPrimitive {
  std::array<std::int64_t, 3> strides{1, 1, 1};
  std::array<std::int64_t, 3> dilations{1, 1, 1};
  std::array<std::int64_t, 3> pads_begin{0, 0, 0};
  std::int64_t groups = 1;
};

using Primitive =
    std::variant<MapPrimitive, ReducePrimitive, MatMulPrimitive, ConvolutionPrimitive>;

/// A map that is part of another kernel, so that the values between the two never reach memory.
/// The kernel gives the very bits that the two would give one after the other.
struct FusedMap {
  Expression expression;
  Dims shape;                ///< Coalesced, and of rank 1 or more.
  std::vector<View> inputs;  ///< Each of that shape, with any strides. There may be none.
};

/// All that a back end needs to prepare a primitive: everything but the buffers.
struct KernelSpec {
  Primitive primitive;
  std::vector<View> inputs;
  View output;

  /// For a reduction only. Its input is then no buffer but this map's result, and is contiguous but
  /// for the order of its axes. The buffers that are bound are the map's inputs.
  std::optional<FusedMap> load{};

  /// For matmul and convolution only. The map has as many elements as the output, in the same
  /// row-major order, and the output has its result's type. Its Input 0 is the product, rounded to
  /// the operands' type, and Input i is `inputs[i - 1]`, bound after the product's own.
  std::optional<FusedMap> store{};
};

}  // namespace tercet
