// Convolution in which each output channel reads one input channel.
#pragma once

#include "neon/gemm/geometry.hpp"

namespace tercet::neon::gemm {

/// Whether the direct kernel applies, and beats a matrix product.
bool suits_depthwise(const Geometry& geometry);

/// One kernel, whose work items are tiles of one plane of one output channel.
Routine prepare_depthwise(const Geometry& geometry, const KernelSpec& spec);

}  // namespace tercet::neon::gemm
