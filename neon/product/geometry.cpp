#include "neon/product/geometry.hpp"

namespace tercet::neon::product {
namespace {

std::int64_t step_of(const View& view, int axis) {
  return view.strides[axis] * static_cast<std::int64_t>(size_of(view.type));
}

Axis axis_of(const ConvolutionPrimitive& convolution, const KernelSpec& spec, int spatial) {
  const int axis = 2 + spatial;
  const std::int64_t output = spec.output.shape[axis];
  const std::int64_t taps = spec.inputs[1].shape[axis];
  return {.input = spec.inputs[0].shape[axis],
          .output = output,
          .taps = taps,
          .stride = output == 1 ? 1 : convolution.strides[spatial],
          .dilation = taps == 1 ? 1 : convolution.dilations[spatial],
          .pad = convolution.pads_begin[spatial],
          .step = step_of(spec.inputs[0], axis)};
}

}  // namespace

Geometry::Geometry(const ConvolutionPrimitive& convolution, const KernelSpec& spec)
    : type(spec.inputs[0].type),
      images(spec.output.shape[0]),
      groups(convolution.groups),
      group_inputs(spec.inputs[1].shape[1]),
      group_outputs(spec.inputs[1].shape[0] / groups),
      depth(axis_of(convolution, spec, 0)),
      height(axis_of(convolution, spec, 1)),
      width(axis_of(convolution, spec, 2)),
      offset(spec.inputs[0].offset * static_cast<std::int64_t>(size_of(type))),
      image_step(step_of(spec.inputs[0], 0)),
      channel_step(step_of(spec.inputs[0], 1)) {
  if (const View& x = spec.inputs[0]; x.rank() > kPlainRank) {
    block = x.shape.back();
    lane_step = step_of(x, kPlainRank);
  }
  if (std::holds_alternative<IntegerConvolutionPrimitive>(spec.primitive)) {
    zero_point_offset = spec.inputs[2].offset;
  }
}

}  // namespace tercet::neon::product
