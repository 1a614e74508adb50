// Integer convolution in which each output channel reads one input channel.
#pragma once

#include "neon/gemm/geometry.hpp"

namespace tercet::neon::integer {

/// For a geometry that suits gemm::Planes. One kernel, whose work items are their tiles.
Routine prepare_depthwise(const gemm::Geometry& geometry, const KernelSpec& spec);

}  // namespace tercet::neon::integer
