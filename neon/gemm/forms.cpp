#include "neon/gemm/forms.hpp"

#include "neon/gemm/patches.hpp"

namespace tercet::neon::gemm {
namespace {

// Makes channel axis `axis` into [groups, channels of a group].
View grouped(View view, int axis, std::int64_t groups) {
  view.shape[axis] /= groups;
  view.strides.insert(axis, view.strides[axis] * view.shape[axis]);
  view.shape.insert(axis, groups);
  return view;
}

// Where each output pixel reads just its own input pixel, the input is its own patches.
OperandPtr input_operand(const KernelSpec& spec, const Geometry& geometry) {
  if (geometry.is_pointwise()) {
    return strided_operand(0, grouped(spec.inputs[0], 1, geometry.groups), 2);
  }
  return patch_operand(geometry);
}

}  // namespace

OperandPtr parameter_operand(int input, const KernelSpec& spec, const Geometry& geometry) {
  const View view = grouped(spec.inputs[input], 0, geometry.groups);
  Dims shape = view.shape;
  shape.insert(0, geometry.images);
  return strided_operand(input, broadcast_to(view, shape), 2);
}

Product matmul_product(const KernelSpec& spec) {
  const View& a = spec.inputs[0];
  const View& b = spec.inputs[1];
  const int row_axis = a.rank() - 2;
  return {.batches = a.shape.slice(0, row_axis).product(),
          .rows = a.shape[row_axis],
          .columns = b.shape.back(),
          .depth = a.shape.back(),
          .left = strided_operand(0, a, row_axis),
          .right = strided_operand(1, b, row_axis)};
}

Product convolution_product(const KernelSpec& spec, const Geometry& geometry) {
  return {.batches = geometry.images * geometry.groups,
          .rows = geometry.group_outputs,
          .columns = geometry.pixels(),
          .depth = geometry.group_inputs * geometry.taps(),
          .left = parameter_operand(1, spec, geometry),
          .right = input_operand(spec, geometry)};
}

}  // namespace tercet::neon::gemm
