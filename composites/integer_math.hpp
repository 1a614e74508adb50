// For operators whose formulas are real, on integer tensors. Their results truncate.
#pragma once

#include "composites/operands.hpp"

namespace tercet::composites {

/// As int64 or uint64, by its sign.
Tensor as_64_bits(const Tensor& integers);

/// `whole` + `real`, in the type of `whole`, which keeps every digit.
Tensor truncated_sum(const Tensor& whole, const Tensor& real);

/// The exact square roots of uint64 values, rounded down.
Tensor integer_sqrt(const Tensor& x);

}  // namespace tercet::composites
