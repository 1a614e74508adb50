// Operators as values, for validate(), configure() and compute(). functions.hpp has a function for
// each. A negative axis counts from the end. docs/support.md lists the types that each takes.
#pragma once

#include <cstdint>
#include <string_view>
#include <variant>

#include "tercet/data_type.hpp"
#include "tercet/detail/lowered_operators.hpp"
#include "tercet/dims.hpp"
#include "tercet/layer_operators.hpp"
#include "tercet/unary.hpp"

#pragma GCC visibility push(default)
namespace tercet {

/// For Binary. Comparisons and logic give bool.
enum class BinaryOp {
  Add,
  Subtract,
  Multiply,
  Divide,
  Minimum,
  Maximum,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  And,
  Or,
  Xor,
  Power,
  Fmod,           ///< Has the sign of a, as C's % and fmod.
  Modulo,         ///< Has the sign of b, as Python's %.
  DivideRounded,  ///< round(a / b), from a quotient that is correctly rounded on every device.
  BitwiseAnd,
  BitwiseOr,
  BitwiseXor,
  ShiftLeft,
  ShiftRight,
};

/// For Reduce.
enum class ReduceOp { Sum, Mean, Product, Min, Max };

/// Names and numbers are Arm NN's.
enum class ArgMinMaxFunction { Min = 0, Max = 1 };

/// Input: x.
struct Unary {
  UnaryOp op = UnaryOp::Exp;

  friend bool operator==(const Unary&, const Unary&) = default;
};

/// Inputs: a and b, of one type. They broadcast as in NumPy.
struct Binary {
  BinaryOp op = BinaryOp::Add;

  friend bool operator==(const Binary&, const Binary&) = default;
};

/// Which power of two a number becomes in Float8E8M0. Nearest rounds ties up.
enum class ExponentRounding { Up, Down, Nearest };

/// Input: x. Integers wrap. Float to integer truncates, saturates, and gives 0 for NaN.
/// Complex to real keeps the real part. A string that is not a number is an error.
struct Cast {
  DataType to = DataType::Undefined;
  /// To a float of 8 bits, a number out of range gives the nearest finite one, not NaN or infinity.
  bool saturate = true;
  ExponentRounding rounding = ExponentRounding::Up;

  friend bool operator==(const Cast&, const Cast&) = default;
};

/// Input: x. The output has the same values in memory of its own.
struct Copy {
  friend bool operator==(const Copy&, const Copy&) = default;
};

/// Inputs: condition (bool or uint8), x and y, as in Arm Compute Library. x and y share shape and
/// type. The condition has that shape, or has rank 1 and picks slices along the outermost axis.
struct Select {
  friend bool operator==(const Select&, const Select&) = default;
};

/// Inputs: condition (bool or uint8), x and y. All three broadcast as in NumPy and ONNX.
struct Where {
  friend bool operator==(const Where&, const Where&) = default;
};

/// Input: x. The index of the extreme along an axis, as in Arm NN. A NaN counts as the extreme.
struct ArgMinMaxDescriptor {
  ArgMinMaxFunction function = ArgMinMaxFunction::Min;
  int axis = -1;
  DataType output_type = DataType::Int32;  ///< Int32 or Int64.
  bool keepdims = false;                   ///< Keeps the axis, with extent 1.
  bool select_last_index = false;          ///< Of equal extremes, picks the last, not the first.

  friend bool operator==(const ArgMinMaxDescriptor&, const ArgMinMaxDescriptor&) = default;
};

/// Input: x. The output has x's type. Reducing nothing gives the identity, and NaN for the mean.
struct Reduce {
  ReduceOp op = ReduceOp::Sum;
  Dims axes{};  ///< Empty means all.
  bool keepdims = false;

  friend bool operator==(const Reduce&, const Reduce&) = default;
};

/// Inputs: a [..., M, K] and b [..., K, N], as numpy.matmul: the leading axes broadcast, and either
/// may have rank 1.
struct MatMul {
  friend bool operator==(const MatMul&, const MatMul&) = default;
};

/// Input: x. Running totals along an axis, in x's type.
struct CumulativeSum {
  int axis = 0;
  bool exclusive = false;  ///< Leaves each element out of its own total.
  bool reverse = false;    ///< Starts from the end.

  friend bool operator==(const CumulativeSum&, const CumulativeSum&) = default;
};

/// Input: x. The int64 indices of the k largest or smallest elements along an axis, the most
/// extreme first. Of equal elements the earlier comes first, -0 equals +0, and NaN sorts above all.
struct TopK {
  std::int64_t k = 1;
  int axis = -1;
  bool largest = true;

  friend bool operator==(const TopK&, const TopK&) = default;
};

// The gathers and scatters take int32 or int64 indices. A negative one counts from the end, and one
// out of range is an error, which a GPU raises when a result is next read.

/// Inputs: data and indices, as numpy.take: the axes of the indices replace `axis`.
struct Gather {
  int axis = 0;

  friend bool operator==(const Gather&, const Gather&) = default;
};

/// Inputs: data and indices of one rank, as torch.gather. The output has the indices' shape.
struct GatherElements {
  int axis = 0;

  friend bool operator==(const GatherElements&, const GatherElements&) = default;
};

/// Inputs: data and indices, whose last axis holds positions along data's leading axes, as ONNX's
/// GatherND. The first `batch_axes` axes of the two go together.
struct GatherNd {
  int batch_axes = 0;

  friend bool operator==(const GatherNd&, const GatherNd&) = default;
};

/// How an update meets the element that is there. Updates of one element apply in row-major order.
enum class ScatterOp { Replace, Add, Multiply, Min, Max };

/// Inputs: data, indices and updates. A copy of data, updated where GatherElements would read.
struct ScatterElements {
  int axis = 0;
  ScatterOp op = ScatterOp::Replace;

  friend bool operator==(const ScatterElements&, const ScatterElements&) = default;
};

/// Inputs: data, indices and updates. A copy of data, updated where GatherNd would read.
struct ScatterNd {
  ScatterOp op = ScatterOp::Replace;

  friend bool operator==(const ScatterNd&, const ScatterNd&) = default;
};

/// As ONNX's Pad has them.
enum class PadMode { Constant, Reflect, Edge, Wrap };

/// Inputs: x and, for PadMode::Constant, optionally the one value to pad with in place of zero.
/// Each list has an amount for every axis. A negative amount removes elements.
struct Pad {
  Dims before{};
  Dims after{};
  PadMode mode = PadMode::Constant;

  friend bool operator==(const Pad&, const Pad&) = default;
};

/// Inputs: one or more tensors that differ only in their extent along `axis`.
struct Concat {
  int axis = 0;

  friend bool operator==(const Concat&, const Concat&) = default;
};

/// A view of x where its strides allow, else a copy. One extent may be -1, to be worked out.
struct Reshape {
  Dims shape{};

  friend bool operator==(const Reshape&, const Reshape&) = default;
};

/// A view of x whose axis i is x's axis permutation[i]. Empty reverses the axes.
struct Transpose {
  Dims permutation{};

  friend bool operator==(const Transpose&, const Transpose&) = default;
};

/// A view of x[start:stop:step] along an axis. Negative bounds count from the end, and bounds out
/// of range are clamped, as in ONNX.
struct Slice {
  int axis = 0;
  std::int64_t start = 0;
  std::int64_t stop = INT64_MAX;
  std::int64_t step = 1;

  friend bool operator==(const Slice&, const Slice&) = default;
};

/// A view of x broadcast against `shape`.
struct Expand {
  Dims shape{};

  friend bool operator==(const Expand&, const Expand&) = default;
};

/// A view of x without these axes of extent 1. Empty means all such axes.
struct Squeeze {
  Dims axes{};

  friend bool operator==(const Squeeze&, const Squeeze&) = default;
};

/// A view of x with new axes of extent 1, at these positions in the output.
struct Unsqueeze {
  Dims axes{};

  friend bool operator==(const Unsqueeze&, const Unsqueeze&) = default;
};

/// Later releases add alternatives, and may number them differently.
using Operator = std::variant<
    Unary, Activation, Binary, Cast, Copy, Select, Where, ArgMinMaxDescriptor, Reduce, MatMul,
    Convolution, Concat, Reshape, Transpose, Slice, Expand, Squeeze, Unsqueeze, CumulativeSum, TopK,
    Gather, GatherElements, GatherNd, ScatterElements, ScatterNd, Pad, Normalize, Pool, Resize,
    Quantize, Dequantize, IntegerMatMul, IntegerConvolution, detail::BlockedConvolution,
    detail::SuppressOverlaps, detail::SegmentReduce, detail::SegmentMatMul, detail::SegmentIds,
    detail::Recurrence, detail::Attention, detail::BlockQuantizedMatMul, detail::CastBits>;

/// The name of the operator's function: "exp", "select", "argmax".
std::string_view name_of(const Operator& op);

}  // namespace tercet
#pragma GCC visibility pop
