// Numbers as operands.
#pragma once

#include <string_view>
#include <utility>

#include "tercet/functions.hpp"

namespace tercet {

/// Both as tensors. A number takes the other's type; two numbers are bool, int64 or float32, as
/// their C++ types suggest. `op` is for errors.
std::pair<Tensor, Tensor> as_tensors(std::string_view op, const TensorOrScalar& a,
                                     const TensorOrScalar& b);

}  // namespace tercet
