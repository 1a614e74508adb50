#include "neon/families.hpp"
#include "neon/gemm/depthwise.hpp"
#include "neon/gemm/patches.hpp"
#include "neon/gemm/product.hpp"

namespace tercet::neon {
namespace {

using gemm::Axis;
using gemm::Geometry;

// Makes channel axis `axis` into [groups, channels of a group].
View grouped(View view, int axis, std::int64_t groups) {
  view.shape[axis] /= groups;
  view.strides.insert(axis, view.strides[axis] * view.shape[axis]);
  view.shape.insert(axis, groups);
  return view;
}

// The weights or the bias, with a batch for each image and group.
gemm::OperandPtr parameter_operand(int input, const KernelSpec& spec, const Geometry& geometry) {
  const View view = grouped(spec.inputs[input], 0, geometry.groups);
  Dims shape = view.shape;
  shape.insert(0, geometry.images);
  return gemm::strided_operand(input, broadcast_to(view, shape), 2);
}

// Where each output pixel reads just its own input pixel, the input is its own patches.
gemm::OperandPtr input_operand(const KernelSpec& spec, const Geometry& geometry) {
  const auto is_pointwise = [](const Axis& axis) {
    return axis.taps == 1 && axis.stride == 1 && axis.pad == 0 && axis.output == axis.input;
  };
  if (is_pointwise(geometry.depth) && is_pointwise(geometry.height) &&
      is_pointwise(geometry.width)) {
    return gemm::strided_operand(0, grouped(spec.inputs[0], 1, geometry.groups), 2);
  }
  return gemm::patch_operand(geometry);
}

}  // namespace

Routine prepare(const ConvolutionPrimitive& convolution, const KernelSpec& spec) {
  const Geometry geometry(convolution, spec);
  if (suits_depthwise(geometry)) return prepare_depthwise(geometry, spec);
  return gemm::prepare_product(
      "convolution",
      {.batches = geometry.images * geometry.groups,
       .rows = geometry.group_outputs,
       .columns = geometry.pixels(),
       .depth = geometry.group_inputs * geometry.taps(),
       .left = parameter_operand(1, spec, geometry),
       .right = input_operand(spec, geometry),
       .bias = spec.inputs.size() > 2 ? parameter_operand(2, spec, geometry) : nullptr},
      spec);
}

}  // namespace tercet::neon
