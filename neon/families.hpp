// The CPU's kernel families. Each picks its vector target when it is prepared.
#pragma once

#include "core/backend.hpp"

namespace tercet::neon {

Routine prepare(const MapPrimitive& map, const KernelSpec& spec);
Routine prepare(const ReducePrimitive& reduce, const KernelSpec& spec);
Routine prepare(const MatMulPrimitive& matmul, const KernelSpec& spec);
Routine prepare(const ConvolutionPrimitive& convolution, const KernelSpec& spec);

}  // namespace tercet::neon
