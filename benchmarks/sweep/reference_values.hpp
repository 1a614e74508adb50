// The float64 reference over many inputs, with as few calls of libm as exactness allows.
#pragma once

#include <span>

#include "core/kernels/element_op.hpp"

namespace tercet::sweep {

/// Sets `at_plus[i]` and `at_minus[i]` to the reference at `magnitudes[i]` and at its negative. The
/// magnitudes must ascend.
void fill_reference(ElementOp op, std::span<const float> magnitudes, std::span<double> at_plus,
                    std::span<double> at_minus);

}  // namespace tercet::sweep
