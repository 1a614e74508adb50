#include "neon/families.hpp"
#include "neon/gemm/product.hpp"

namespace tercet::neon {
namespace {

// Batch axes along which b stays the same become more rows of a, where a's strides allow: larger
// tiles then share each packed block of b.
void fold_batches_into_rows(View& a, View& b) {
  for (int axis = a.rank() - 3; axis >= 0 && b.strides[axis] == 0; --axis) {
    Dims shape = a.shape;
    shape[axis + 1] *= shape[axis];
    shape.erase(axis);
    const std::optional<View> folded = reshaped(a, shape);
    if (!folded) return;
    a = *folded;
    b.shape.erase(axis);
    b.strides.erase(axis);
  }
}

}  // namespace

Routine prepare(const MatMulPrimitive& /*matmul*/, const KernelSpec& spec) {
  View a = spec.inputs[0];
  View b = spec.inputs[1];
  fold_batches_into_rows(a, b);
  const int row_axis = a.rank() - 2;
  return gemm::prepare_product("matmul",
                               {.batches = a.shape.slice(0, row_axis).product(),
                                .rows = a.shape[row_axis],
                                .columns = b.shape.back(),
                                .depth = a.shape.back(),
                                .left = gemm::strided_operand(0, a, row_axis),
                                .right = gemm::strided_operand(1, b, row_axis)},
                               spec.output);
}

}  // namespace tercet::neon
