// The elementary functions on arrays.
#pragma once

#include <cstddef>

#include "core/kernels/element_op.hpp"
#include "neon/map/exact_functions.hpp"

namespace tercet::neon {

/// Any count and alignment; `to` may equal `from`. Touches nothing past `count`.
using FloatFunction = void (*)(const float* from, float* to, std::size_t count);

/// The function for this machine, for every unary operator whose row has a ULP bound on any device
/// (Sqrt and Recip too). Null for the others.
FloatFunction float_function(ElementOp op);

/// The same on float64 and complex numbers, one element at a time. Null for other types.
UnaryFunction wide_elementary_function(ElementOp op, DataType type);

/// x sigmoid(x).
FloatFunction silu_function();
/// x (erf(x / sqrt 2) + 1) / 2.
FloatFunction exported_gelu_function();

}  // namespace tercet::neon
