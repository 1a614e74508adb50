// Within the library, these need no qualification.
#pragma once

#include "core/base/one_of.hpp"
#include "tercet/operators.hpp"

namespace tercet {

using detail::Attention;
using detail::BlockedConvolution;
using detail::BlockQuantizedMatMul;
using detail::CastBits;
using detail::Cell;
using detail::GateFunction;
using detail::Recurrence;
using detail::RowRounding;
using detail::SegmentIds;
using detail::SegmentMatMul;
using detail::SegmentOp;
using detail::SegmentReduce;
using detail::SuppressOverlaps;
using detail::UndefinedRows;

/// An operator whose result's elements are each one of its operands', unchanged.
template <class Op>
concept MovesElements = OneOf<Op, Copy, Select, Where, Concat, Reshape, Transpose, Slice, Expand,
                              Squeeze, Unsqueeze, Gather, GatherElements, GatherNd, Pad>;

/// An operator whose result is never a float.
template <class Op>
concept GivesIntegers = OneOf<Op, ArgMinMaxDescriptor, TopK, Quantize, IntegerMatMul,
                              IntegerConvolution, SuppressOverlaps, SegmentIds>;

}  // namespace tercet
