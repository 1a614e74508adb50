// The float64 and complex functions that call the standard library, one element at a time.
#pragma once

#include "neon/map/exact_functions.hpp"

namespace tercet::neon {

/// For the elementary functions, and the absolute value, sign and reciprocal of complex numbers.
/// Null for anything else.
UnaryFunction library_unary_function(ElementOp op, DataType type);

/// For complex division. Null for anything else.
BinaryFunction library_binary_function(ElementOp op, DataType type);

}  // namespace tercet::neon
