// The GPU kernel families. Each turns a primitive into passes, with make_pass(), and compiles
// nothing. Each throws ErrorCode::Unsupported for what the device cannot do. None computes on
// float64 or complex numbers, so a spec must first pass check_computed_types().
#pragma once

#include <cstddef>
#include <vector>

#include "core/primitive.hpp"
#include "shaders/launch/pass.hpp"

namespace tercet::shaders {

/// Becomes a Routine with one kernel for each pass, named as its shader is.
struct Plan {
  std::vector<Pass> passes;
  std::size_t workspace_bytes = 0;
};

Plan prepare(const MapPrimitive& map, const KernelSpec& spec, const GpuLimits& limits);
Plan prepare(const ReducePrimitive& reduce, const KernelSpec& spec, const GpuLimits& limits);
Plan prepare(const MatMulPrimitive& matmul, const KernelSpec& spec, const GpuLimits& limits);
Plan prepare(const ConvolutionPrimitive& convolution, const KernelSpec& spec,
             const GpuLimits& limits);

}  // namespace tercet::shaders
