// What others use of the operators that cut a tensor.
#pragma once

#include "composites/operands.hpp"

namespace tercet::composites {

/// Views of these extents, which must add up to that of the axis.
Inputs split(const Tensor& x, int axis, const std::vector<Extent>& parts);

}  // namespace tercet::composites
