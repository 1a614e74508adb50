// ONNX's Pow.
#pragma once

#include "tercet/tensor.hpp"

namespace tercet::composites {

/// The exponent may have any real type. The result has the base's.
Tensor mixed_power(const Tensor& base, const Tensor& exponent);

}  // namespace tercet::composites
