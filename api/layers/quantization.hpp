// A step of quantize(), for the composite that rounds in other ways.
#pragma once

#include "tercet/layers.hpp"

namespace tercet {

/// x / scale + zero_point, where that is of a narrow float.
Tensor unrounded_codes(const Tensor& x, const Tensor& scale, const Tensor& zero_point);

}  // namespace tercet
