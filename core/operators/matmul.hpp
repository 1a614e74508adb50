// What the float and the integer matmul share.
#pragma once

#include "core/operators/families.hpp"

namespace tercet::operators {

/// [batch..., M, N] for operands that infer() accepts. A vector is one row or one column.
Shape product_matrices(const Shape& a, const Shape& b);

/// The inputs are a and b, and optionally a value per row and then a value per column.
Launches lower_matmul(const Primitive& primitive, Views inputs, const View& output);

}  // namespace tercet::operators
