// How a family that has an arithmetic of its own shares the work that matmul and convolution plan.
#pragma once

#include <functional>

#include "shaders/gemm/product.hpp"

namespace tercet::shaders::gemm {

struct Arithmetic {
  Variant variant;
  Shader shader;
  /// Completes what product_launch() and the geometry give. The box's axes start with the result's.
  std::function<void(Launch&, const ProductPart&, const Box&)> complete;
};

/// Both read only the first two of the spec's inputs.
Plan plan_matmul(const KernelSpec& spec, const GpuLimits& limits, const Arithmetic& arithmetic);
Plan plan_convolution(const ConvolutionPrimitive& options, const KernelSpec& spec,
                      const GpuLimits& limits, const Arithmetic& arithmetic);

/// A convolution's weights, or its value per output channel, as [image, group, row, ...].
View per_image(const View& view, std::int64_t images, std::int64_t groups);

}  // namespace tercet::shaders::gemm
