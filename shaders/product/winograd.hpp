// Winograd's convolution F(4 x 4, 3 x 3), in three passes: the transform of each tile of 6 x 6
// inputs to 36 points, a matmul for each point, and the transform to 4 x 4 outputs.
#pragma once

#include "shaders/families.hpp"
#include "shaders/product/variant.hpp"

namespace tercet::shaders::product {

/// Whether it is allowed, fits the device, and should be faster on a Mali.
bool suits_winograd(const KernelSpec& spec, const Problem& problem, const Variant& direct,
                    const GpuLimits& limits);

/// `shape` is that of the matmuls.
PassPlan plan_winograd(const KernelSpec& spec, const Problem& problem, const Variant& direct,
                       const GpuLimits& limits, const KernelShape& shape);

/// What the shaders of both transforms take.
std::string winograd_definitions(DataType type);

}  // namespace tercet::shaders::product
