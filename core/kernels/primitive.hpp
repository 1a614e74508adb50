// The kernel families that a back end implements. Every operator is lowered onto these, in a normal
// form that is already validated, and in which no view is empty. A family's kernels are named by
// its kName, or else by its options.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "core/kernels/constant_facts.hpp"
#include "core/kernels/expression.hpp"
#include "core/kernels/fast_math.hpp"
#include "core/operators/lowered_operators.hpp"
#include "core/tensor/buffer.hpp"
#include "core/tensor/view.hpp"

namespace tercet {

/// output = expression(inputs). All views have one shape, coalesced and of rank 1 or more, and any
/// strides. The output may be an input in place. An input that the expression ignores may be there.
struct MapPrimitive {
  Expression expression;
};

enum class Reduction : std::uint8_t { Sum, Mean, Product, Min, Max, ArgMin, ArgMax };

/// "sum", "argmin".
std::string_view name_of(Reduction value);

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
struct MatMulPrimitive {
  static constexpr std::string_view kName = "matmul";
};

/// Inputs x [N, C, D, H, W], weights [M, C / groups, kD, kH, kW] and optionally bias [M], with any
/// strides. The output [N, M, oD, oH, oW] is contiguous. All have one float type. Spatial axes that
/// do nothing come first. Padding reads as zero; its amount at the end follows from the output.
struct ConvolutionPrimitive {
  static constexpr std::string_view kName = "convolution";
  std::array<std::int64_t, 3> strides{1, 1, 1};
  std::array<std::int64_t, 3> dilations{1, 1, 1};
  std::array<std::int64_t, 3> pads_begin{0, 0, 0};
  std::int64_t groups = 1;
};

/// ConvolutionPrimitive, but x is [N, blocks, D, H, W, block] with any block and any strides, and
/// the contiguous output has that form too. The weights give the numbers of
/// channels. Lanes of x past the last channel may hold anything; those of the product are zero.
struct BlockedConvolutionPrimitive {
  static constexpr std::string_view kName = "blocked_convolution";
  ConvolutionPrimitive options;
};

/// MatMulPrimitive on int8 or uint8 a and b, less inputs 2 and 3, their zero points, which are
/// [batch..., M, 1] and [batch..., 1, N] with any strides. The output is int32.
struct IntegerMatMulPrimitive {
  static constexpr std::string_view kName = "integer_matmul";
};

/// ConvolutionPrimitive on int8 or uint8 x and weights, less inputs 2 and 3, their zero points,
/// which are [1] and [M] with any stride. There is no bias. The output is int32. It and x may both
/// be in blocks.
struct IntegerConvolutionPrimitive {
  static constexpr std::string_view kName = "integer_convolution";
  ConvolutionPrimitive options;
};

/// Inputs x and, for the norms, optionally a scale and then a bias. They and the output have one
/// float type, any strides, and one shape, [kept axes..., normalised axes...]; each group is
/// coalesced. There may be no kept axis.
struct NormalizePrimitive {
  NormalizeOp op = NormalizeOp::Softmax;
  int normalized_rank = 1;
  float epsilon = 0;
};

/// Running totals along the last axis. The input and the output have one shape and any strides; the
/// other axes are coalesced, and there may be none.
struct ScanPrimitive {
  static constexpr std::string_view kName = "scan";
  bool exclusive = false;
};

/// Input [other axes..., n] and int64 output [other axes..., k], with any strides. The other axes
/// are coalesced, and there may be none.
struct TopKPrimitive {
  static constexpr std::string_view kName = "top_k";
  bool largest = true;
};

/// How a gather finds each element of its data, or a scatter of its output. From that view's
/// offset, it steps by `walk` along the axes of the indices, and then by each index times a stride.
struct Indexing {
  Dims walk;
  Dims extents;  ///< For each view of indices. None is 0.
  Dims strides;
};

/// Input 0 is the data, whose view gives only its offset and footprint. The others are indices,
/// with any strides and the shape of the contiguous output, coalesced and of rank 1 or more.
struct GatherPrimitive {
  static constexpr std::string_view kName = "gather";
  Indexing data;
};

/// Input 0 is the updates and the others are indices, all with any strides and one shape, coalesced
/// and of rank 1 or more. The contiguous output already holds the data.
struct ScatterPrimitive {
  static constexpr std::string_view kName = "scatter";
  Indexing output;
  ScatterOp op = ScatterOp::Replace;
};

/// Input [N, C, D, H, W, lanes] with any strides, and a contiguous output of that form. Only D, H
/// and W are pooled. ArgMax numbers the positions of [D, H, W, lanes].
struct PoolPrimitive {
  static constexpr std::string_view kName = "pool";
  PoolOp op = PoolOp::Max;
  std::array<std::int64_t, 3> window{1, 1, 1};
  std::array<std::int64_t, 3> strides{1, 1, 1};
  std::array<std::int64_t, 3> dilations{1, 1, 1};
  std::array<std::int64_t, 3> pads_begin{0, 0, 0};
  std::array<std::int64_t, 3> pads_end{0, 0, 0};
  bool count_padding = false;
};

struct Resampling;

/// One input with any strides, and a contiguous output. See core/kernels/resampling.hpp.
struct ResizePrimitive {
  static constexpr std::string_view kName = "resize";
  std::shared_ptr<const Resampling> resampling;
};

/// Inputs boxes [lists..., n, 4], candidates [lists..., n] and a threshold [1], with any strides.
/// The output [lists..., n] is contiguous. The lists' axes are coalesced, and there may be none.
struct SuppressPrimitive {
  static constexpr std::string_view kName = "suppress";
  std::int64_t most_kept = 0;
};

/// The inputs of SegmentReduce, with any strides, and a contiguous output. Values and positions
/// have at least one entry.
struct SegmentReducePrimitive {
  static constexpr std::string_view kName = "segment_reduce";
  SegmentReduce options;
};

/// The same for SegmentMatMul.
struct SegmentMatMulPrimitive {
  static constexpr std::string_view kName = "segment_matmul";
};

/// One input, the offsets, with any stride. The output is contiguous.
struct SegmentIdsPrimitive {
  static constexpr std::string_view kName = "segment_ids";
};

/// The inputs of Recurrence but for its first states, with any strides. Those are in the contiguous
/// output already. See core/kernels/recurrent_step.hpp.
struct RecurrencePrimitive {
  static constexpr std::string_view kName = "recurrence";
  Recurrence options;
};

/// The inputs of Attention, with any strides, and the mask and the spans broadcast. The output is
/// contiguous. See core/kernels/attention_shape.hpp.
struct AttentionPrimitive {
  static constexpr std::string_view kName = "attention";
  Attention options;
};

/// The inputs of BlockQuantizedMatMul with any strides, and a contiguous output. See
/// core/kernels/quantized_weights.hpp.
struct BlockQuantizedMatMulPrimitive {
  static constexpr std::string_view kName = "block_quantized_matmul";
  BlockQuantizedMatMul options;
};

using Primitive =
    std::variant<MapPrimitive, ReducePrimitive, MatMulPrimitive, ConvolutionPrimitive,
                 BlockedConvolutionPrimitive, IntegerMatMulPrimitive, IntegerConvolutionPrimitive,
                 NormalizePrimitive, ScanPrimitive, TopKPrimitive, GatherPrimitive,
                 ScatterPrimitive, PoolPrimitive, ResizePrimitive, SuppressPrimitive,
                 SegmentReducePrimitive, SegmentMatMulPrimitive, SegmentIdsPrimitive,
                 RecurrencePrimitive, AttentionPrimitive, BlockQuantizedMatMulPrimitive>;

bool is_matmul(const Primitive& primitive);
/// Whether it is a matmul or a convolution of any kind.
bool is_product(const Primitive& primitive);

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

  /// For a product, or with a float32 result for a block-quantised one. The map has as many
  /// elements as the output, in the same row-major order, and the output has its result's type. Its
  /// Input 0 is the product, in the type that it would be stored in, and Input i is `inputs[i -
  /// 1]`, bound after the product's own.
  std::optional<FusedMap> store{};

  /// For a family that packs weights: of each buffer that is bound, whether it is a session's
  /// constant.
  std::vector<std::optional<ConstantFacts>> constants{};

  FastMath fast_math{};

  bool is_constant(std::size_t input) const { return input < constants.size() && constants[input]; }
  ConstantFacts facts_about(std::size_t input) const {
    return input < constants.size() ? constants[input].value_or(ConstantFacts()) : ConstantFacts();
  }
};

}  // namespace tercet
