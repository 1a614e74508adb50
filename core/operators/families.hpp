// The definition of each operator, behind definition.hpp. Errors here leave out the operator's
// name, which the caller adds. lower() is given validated inputs and an output that is not empty.
#pragma once

#include <bitset>
#include <initializer_list>
#include <string_view>

#include "core/operators/definition.hpp"
#include "core/tensor/types.hpp"

namespace tercet::operators {

inline constexpr int kSpatialStart = 2;  ///< The axis after the batch and the channels.

using Infos = std::span<const SymbolicInfo>;
using Views = std::span<const View>;
/// Those of an operator that HasExtents, in place of its own numbers.
using Extents = std::span<const Extent>;

// checks.cpp
void expect_input_count(Infos inputs, std::size_t least, std::size_t most);
inline void expect_input_count(Infos inputs, std::size_t count) {
  expect_input_count(inputs, count, count);
}
void expect_type(std::string_view name, DataType type, TypeSet types);
void expect_same_type(std::string_view name, DataType type, std::string_view model_name,
                      DataType model);
/// `axis` counted from the front.
int resolve_axis(std::int64_t axis, int rank);
/// Rejects an axis that is named twice.
std::bitset<kMaxRank> resolve_axes(const Dims& axes, int rank);

// narrow_casts.cpp
/// As back ends see it.
View as_stored(View view);
/// Between two types of which one or both are narrow.
Launches lower_narrow_cast(const Cast& op, const View& x, const View& output);
Launches lower_narrow_dequantize(Views inputs, const View& output);

// elementwise.cpp
SymbolicInfo infer(const CastBits& op, Infos inputs);
Launches lower(const CastBits& op, Views inputs, const View& output);
SymbolicInfo infer(const Unary& op, Infos inputs);
SymbolicInfo infer(const Activation& op, Infos inputs);
SymbolicInfo infer(const Binary& op, Infos inputs);
SymbolicInfo infer(const Cast& op, Infos inputs);
SymbolicInfo infer(const Copy& op, Infos inputs);
SymbolicInfo infer(const Select& op, Infos inputs);
SymbolicInfo infer(const Where& op, Infos inputs);
Launches lower(const Unary& op, Views inputs, const View& output);
Launches lower(const Activation& op, Views inputs, const View& output);
Launches lower(const Binary& op, Views inputs, const View& output);
Launches lower(const Cast& op, Views inputs, const View& output);
Launches lower(const Copy& op, Views inputs, const View& output);
Launches lower(const Select& op, Views inputs, const View& output);
Launches lower(const Where& op, Views inputs, const View& output);
/// Broadcasts `from`, which lies in the buffer of operator input `source`, into `to`.
Launch copy_launch(const View& from, int source, const View& to);
Launch fill_launch(double value, const View& to);
/// A braced list would copy the launch.
Launches only(Launch launch);

// reductions.cpp
SymbolicInfo infer(const ArgMinMaxDescriptor& op, Infos inputs);
SymbolicInfo infer(const Reduce& op, Infos inputs);
Launches lower(const ArgMinMaxDescriptor& op, Views inputs, const View& output);
Launches lower(const Reduce& op, Views inputs, const View& output);

// matmul.cpp
SymbolicInfo infer(const MatMul& op, Infos inputs);
Launches lower(const MatMul& op, Views inputs, const View& output);

// convolution.cpp
SymbolicInfo infer(const Convolution& op, Infos inputs);
Launches lower(const Convolution& op, Views inputs, const View& output);

// quantization.cpp
SymbolicInfo infer(const Quantize& op, Infos inputs);
SymbolicInfo infer(const Dequantize& op, Infos inputs);
Launches lower(const Quantize& op, Views inputs, const View& output);
Launches lower(const Dequantize& op, Views inputs, const View& output);

// normalize.cpp
SymbolicInfo infer(const Normalize& op, Infos inputs);
Launches lower(const Normalize& op, Views inputs, const View& output);

// scan.cpp
SymbolicInfo infer(const CumulativeSum& op, Infos inputs);
Launches lower(const CumulativeSum& op, Views inputs, const View& output);

// top_k.cpp
SymbolicInfo infer(const TopK& op, Extents extents, Infos inputs);
Launches lower(const TopK& op, Views inputs, const View& output);

// indexing.cpp
SymbolicInfo infer(const Gather& op, Infos inputs);
SymbolicInfo infer(const GatherElements& op, Infos inputs);
SymbolicInfo infer(const GatherNd& op, Infos inputs);
SymbolicInfo infer(const ScatterElements& op, Infos inputs);
SymbolicInfo infer(const ScatterNd& op, Infos inputs);
Launches lower(const Gather& op, Views inputs, const View& output);
Launches lower(const GatherElements& op, Views inputs, const View& output);
Launches lower(const GatherNd& op, Views inputs, const View& output);
Launches lower(const ScatterElements& op, Views inputs, const View& output);
Launches lower(const ScatterNd& op, Views inputs, const View& output);

// pad.cpp
SymbolicInfo infer(const Pad& op, Extents extents, Infos inputs);
Launches lower(const Pad& op, Views inputs, const View& output);

// pool.cpp
SymbolicInfo infer(const Pool& op, Infos inputs);
Launches lower(const Pool& op, Views inputs, const View& output);

// resize.cpp
SymbolicInfo infer(const Resize& op, Extents extents, Infos inputs);
Launches lower(const Resize& op, Views inputs, const View& output);

// suppress.cpp
SymbolicInfo infer(const SuppressOverlaps& op, Infos inputs);
Launches lower(const SuppressOverlaps& op, Views inputs, const View& output);

// recurrence.cpp
SymbolicInfo infer(const Recurrence& op, Infos inputs);
Launches lower(const Recurrence& op, Views inputs, const View& output);

// attention.cpp
SymbolicInfo infer(const Attention& op, Infos inputs);
Launches lower(const Attention& op, Views inputs, const View& output);

// block_quantized.cpp
SymbolicInfo infer(const BlockQuantizedMatMul& op, Infos inputs);
Launches lower(const BlockQuantizedMatMul& op, Views inputs, const View& output);

// blocked_convolution.cpp
SymbolicInfo infer(const BlockedConvolution& op, Infos inputs);
Launches lower(const BlockedConvolution& op, Views inputs, const View& output);

// integer_products.cpp
SymbolicInfo infer(const IntegerMatMul& op, Infos inputs);
SymbolicInfo infer(const IntegerConvolution& op, Infos inputs);
Launches lower(const IntegerMatMul& op, Views inputs, const View& output);
Launches lower(const IntegerConvolution& op, Views inputs, const View& output);

// segments.cpp
SymbolicInfo infer(const SegmentReduce& op, Infos inputs);
SymbolicInfo infer(const SegmentMatMul& op, Infos inputs);
SymbolicInfo infer(const SegmentIds& op, Infos inputs);
Launches lower(const SegmentReduce& op, Views inputs, const View& output);
Launches lower(const SegmentMatMul& op, Views inputs, const View& output);
Launches lower(const SegmentIds& op, Views inputs, const View& output);

// concat.cpp
SymbolicInfo infer(const Concat& op, Infos inputs);
Launches lower(const Concat& op, Views inputs, const View& output);

// views.cpp. Only Reshape can fail to be a view, and only of an input that is not contiguous.
template <class Op>
concept ViewOperator = OneOf<Op, Reshape, Transpose, Slice, Expand, Squeeze, Unsqueeze>;

std::optional<View> view_of(const Operator& op, const View& x);
std::optional<SymbolicView> view_of(const Operator& op, Extents extents, const SymbolicView& x);

template <ViewOperator Op>
Launches lower(const Op& op, Views inputs, const View& output) {
  if (const auto view = view_of(op, inputs[0])) return only(copy_launch(*view, 0, output));
  return only(copy_launch(inputs[0], 0, *reshaped(output, inputs[0].shape)));
}

}  // namespace tercet::operators
