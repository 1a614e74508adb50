#include "shaders/integer/product.hpp"

namespace tercet::shaders {
namespace {

View without_axis(View view, int axis) {
  view.shape.erase(axis);
  view.strides.erase(axis);
  return view;
}

}  // namespace

Plan prepare(const IntegerMatMulPrimitive& /*matmul*/, const KernelSpec& spec,
             const GpuLimits& limits) {
  const Dims& shape = spec.output.shape;
  const int row = shape.size() - 2;
  const int column = row + 1;
  const integer::Product product{
      .family = "matmul",
      .left = {0, column, {2, without_axis(spec.inputs[2], column)}, shape[column]},
      .right = {1, row, {3, without_axis(spec.inputs[3], row)}, shape[row]}};
  return plan_product(product, spec, limits,
                      [&](const KernelSpec& as_read, const gemm::Arithmetic& arithmetic) {
                        return plan_matmul(as_read, limits, arithmetic);
                      });
}

}  // namespace tercet::shaders
