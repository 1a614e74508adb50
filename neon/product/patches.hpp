// A convolution's input as the right factor of a product. It is never built whole.
#pragma once

#include "neon/product/geometry.hpp"
#include "neon/product/operand.hpp"

namespace tercet::neon::product {

/// Batch (image, group), row (channel, tap), column (output pixel).
OperandPtr patch_operand(const Geometry& geometry);

}  // namespace tercet::neon::product
