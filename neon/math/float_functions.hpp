// The elementary functions on float32 arrays.
#pragma once

#include <cstddef>

#include "core/kernels/element_op.hpp"

namespace tercet::neon {

/// Any count and alignment; `to` may equal `from`. Touches nothing past `count`.
using FloatFunction = void (*)(const float* from, float* to, std::size_t count);

/// The function for this machine, for every unary operator whose row has a ULP bound on any device
/// (Sqrt and Recip too). Null for the others.
FloatFunction float_function(ElementOp op);

/// x sigmoid(x).
FloatFunction silu_function();

}  // namespace tercet::neon
