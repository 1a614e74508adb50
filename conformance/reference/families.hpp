// The parts of the reference, which reference() chooses among.
#pragma once

#include <vector>

#include "conformance/reference/reference.hpp"

namespace tercet::conformance {

using Inputs = std::vector<Array>;

// elementwise.cpp
Expected evaluate(const Unary& op, const Inputs& inputs);
Expected evaluate(const Activation& op, const Inputs& inputs);
Expected evaluate(const Binary& op, const Inputs& inputs);
/// `a` and `b` have one shape. For a unary operator they are the same.
Expected evaluate_row(const ElementOpRow& row, const Array& a, const Array& b);
inline double rounded_to(DataType float_type, double value) {
  return to_real(float_type, from_real(float_type, value));
}

// wide.cpp
Expected evaluate_float64_function(const ElementOpRow& row, const Array& x, const Array& b);
Expected evaluate_complex_row(const ElementOpRow& row, const Array& a, const Array& b);
/// Sets the next element of a result under Rule::Near.
void append_near(Expected& expected, PreciseComplex exact, Precise radius, bool pinned = false);

// casts.cpp
Expected evaluate(const Cast& op, const Inputs& inputs);

// reductions.cpp
Expected evaluate(const ArgMinMaxDescriptor& op, const Inputs& inputs);
Expected evaluate(const Reduce& op, const Inputs& inputs);
/// The error that accumulation may have, given the sum of the terms' magnitudes. The 16-bit floats
/// accumulate in float32.
double margin_of(DataType type, std::int64_t terms, double magnitude);
/// Sets the next element of a result under Rule::Sum.
void append(Expected& expected, double value, double margin, bool pinned = false);

// products.cpp
Expected evaluate(const MatMul& op, const Inputs& inputs);
Expected evaluate(const Convolution& op, const Inputs& inputs);

// quantization.cpp
Expected evaluate(const Quantize& op, const Inputs& inputs);
Expected evaluate(const Dequantize& op, const Inputs& inputs);

// normalize.cpp
Expected evaluate(const Normalize& op, const Inputs& inputs);

// scan.cpp
Expected evaluate(const CumulativeSum& op, const Inputs& inputs);

// top_k.cpp
Expected evaluate(const TopK& op, const Inputs& inputs);

// indexing.cpp
Expected evaluate(const Gather& op, const Inputs& inputs);
Expected evaluate(const GatherElements& op, const Inputs& inputs);
Expected evaluate(const GatherNd& op, const Inputs& inputs);
Expected evaluate(const ScatterElements& op, const Inputs& inputs);
Expected evaluate(const ScatterNd& op, const Inputs& inputs);

// pad.cpp
Expected evaluate(const Pad& op, const Inputs& inputs);

// pool.cpp
Expected evaluate(const Pool& op, const Inputs& inputs);

// resize.cpp
Expected evaluate(const Resize& op, const Inputs& inputs);

// suppress.cpp
Expected evaluate(const SuppressOverlaps& op, const Inputs& inputs);

// recurrence.cpp
Expected evaluate(const Recurrence& op, const Inputs& inputs);

// attention.cpp
Expected evaluate(const Attention& op, const Inputs& inputs);

// block_quantized.cpp
Expected evaluate(const BlockQuantizedMatMul& op, const Inputs& inputs);

// blocked_convolution.cpp
Expected evaluate(const BlockedConvolution& op, const Inputs& inputs);

// integer_products.cpp
Expected evaluate(const IntegerMatMul& op, const Inputs& inputs);
Expected evaluate(const IntegerConvolution& op, const Inputs& inputs);

// segments.cpp
Expected evaluate(const SegmentReduce& op, const Inputs& inputs);
Expected evaluate(const SegmentMatMul& op, const Inputs& inputs);
Expected evaluate(const SegmentIds& op, const Inputs& inputs);

// moves.cpp
Expected evaluate(const CastBits& op, const Inputs& inputs);
Expected evaluate(const Copy& op, const Inputs& inputs);
Expected evaluate(const Select& op, const Inputs& inputs);
Expected evaluate(const Where& op, const Inputs& inputs);
Expected evaluate(const Concat& op, const Inputs& inputs);
Expected evaluate(const Reshape& op, const Inputs& inputs);
Expected evaluate(const Transpose& op, const Inputs& inputs);
Expected evaluate(const Slice& op, const Inputs& inputs);
Expected evaluate(const Expand& op, const Inputs& inputs);
Expected evaluate(const Squeeze& op, const Inputs& inputs);
Expected evaluate(const Unsqueeze& op, const Inputs& inputs);

/// The result of an operator that only moves `values`. Bools become 0 or 1.
Expected moved(Array values);

Dims common_shape(const Dims& a, const Dims& b);
Array broadcast(const Array& x, const Dims& shape);
Array permute(const Array& x, const Dims& permutation);

/// An axis that may count from the end, counted from the start.
int from_start(std::int64_t axis, int rank);
bool lists_axis(const Dims& axes, int axis, int rank);

}  // namespace tercet::conformance
