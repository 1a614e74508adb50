#include "neon/families.hpp"
#include "neon/gemm/product.hpp"

namespace tercet::neon {

Routine prepare(const MatMulPrimitive& /*matmul*/, const KernelSpec& spec) {
  const View& a = spec.inputs[0];
  const View& b = spec.inputs[1];
  const int row_axis = a.rank() - 2;
  return gemm::prepare_product("matmul",
                               {.batches = a.shape.slice(0, row_axis).product(),
                                .rows = a.shape[row_axis],
                                .columns = b.shape.back(),
                                .depth = a.shape.back(),
                                .left = gemm::strided_operand(0, a, row_axis),
                                .right = gemm::strided_operand(1, b, row_axis)},
                               spec);
}

}  // namespace tercet::neon
