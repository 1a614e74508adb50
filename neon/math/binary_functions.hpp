// Powers, remainders and shifts, on contiguous arrays.
#pragma once

#include "neon/map/exact_functions.hpp"

namespace tercet::neon {

/// The function for this machine. Null for any other operator, and for the power of float64, which
/// is the standard library's.
BinaryFunction power_remainder_or_shift(ElementOp op, DataType type);

}  // namespace tercet::neon
