// A convolution's input as the right factor of a product. It is never built whole.
#pragma once

#include "neon/gemm/geometry.hpp"
#include "neon/gemm/operand.hpp"

namespace tercet::neon::gemm {

/// Batch (image, group), row (channel, tap), column (output pixel).
OperandPtr patch_operand(const Geometry& geometry);

}  // namespace tercet::neon::gemm
