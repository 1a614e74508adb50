// The steps of the operators that take and give quantised tensors.
#pragma once

#include "tercet/layers.hpp"

namespace tercet::composites {

/// Int32 `sums` times `multiplier`, rounded to even, plus the zero point, and saturated to its
/// type.
Tensor requantized(const Tensor& sums, const Tensor& multiplier, const Tensor& zero_point);

/// A scale or zero point that must be one value, with rank 0. An undefined one stays so.
Tensor per_tensor(const Tensor& parameter, std::string_view name);

}  // namespace tercet::composites
