#include "core/fail.hpp"
#include "shaders/integer/product.hpp"
#include "shaders/launch/layout.hpp"

namespace tercet::shaders {

Plan prepare(const IntegerConvolutionPrimitive& convolution, const KernelSpec& spec,
             const GpuLimits& limits) {
  if (spec.output.rank() > spec.inputs[1].rank())
    fail(ErrorCode::Unsupported, "a GPU takes no integers in blocks of channels");
  const Dims& weights = spec.inputs[1].shape;
  const std::int64_t images = spec.output.shape[0];
  const std::int64_t groups = convolution.options.groups;
  const std::int64_t rows = weights[0] / groups;
  const std::int64_t pixels = spec.output.shape.slice(2, spec.output.rank()).product();
  const integer::Product product{
      .family = "convolution",
      .left = {1, 1, {3, gemm::per_image(spec.inputs[3], images, groups)}, images * pixels},
      // A pointwise convolution may be planned as one line of all the pixels.
      .right = {0, 1, {2, broadcast_to(spec.inputs[2], {images, groups, pixels})}, rows},
      .tile_rows = rows == 1 ? 1 : 4,  // Depthwise, usually.
      .may_stage = groups == 1 || weights[1] % kQuadBytes == 0};
  return plan_product(product, spec, limits,
                      [&](const KernelSpec& as_read, const gemm::Arithmetic& arithmetic) {
                        return plan_convolution(convolution.options, as_read, limits, arithmetic);
                      });
}

}  // namespace tercet::shaders
