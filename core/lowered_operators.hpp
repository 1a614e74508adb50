// Within the library, these need no qualification.
#pragma once

#include "tercet/detail/lowered_operators.hpp"

namespace tercet {

using detail::BlockedConvolution;
using detail::SegmentIds;
using detail::SegmentMatMul;
using detail::SegmentOp;
using detail::SegmentReduce;
using detail::SuppressOverlaps;

}  // namespace tercet
