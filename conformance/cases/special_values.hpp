// The values at which kernels tend to go wrong.
#pragma once

#include <vector>

#include "conformance/numbers.hpp"

namespace tercet::conformance {

/// A few dozen, with both signs: zeros, limits, subnormals, infinities and NaNs, or the integers
/// around the limits of each narrower type. Their count is odd, so that in a cycle each of them
/// visits every vector lane. A complex type has those of its parts.
std::vector<Bits> special_values(DataType type);

/// The special values of float32 or float64, and the neighbours of each point at which a unary
/// function overflows, underflows, leaves its domain or meets a tie.
std::vector<Bits> function_edges(DataType type);

/// Values of a real type at and beside the limits and the rounding ties of `to`. Their count is
/// odd.
std::vector<Bits> cast_edges(DataType from, DataType to);

}  // namespace tercet::conformance
