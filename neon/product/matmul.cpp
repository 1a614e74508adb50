// Matmul, of any type, as a Product.
#include <utility>

#include "neon/families.hpp"
#include "neon/product/product.hpp"

namespace tercet::neon {
namespace product {
namespace {

Factor matrices_of(const KernelSpec& spec, int input) {
  const View& view = spec.inputs[input];
  return {strided_operand(input, view, view.rank() - 2), view.type, input};
}

Product matmul_product(std::string family, const KernelSpec& spec) {
  const View& a = spec.inputs[0];
  const View& b = spec.inputs[1];
  const int row_axis = a.rank() - 2;
  const std::int64_t batches = a.shape.slice(0, row_axis).product();
  const std::int64_t columns = b.shape.back();
  const bool is_shared = std::all_of(b.strides.begin(), b.strides.end() - 2,
                                     [](std::int64_t stride) { return stride == 0; });
  const bool is_broadcast = footprint(b).size() < (is_shared ? b.size() / batches : b.size());
  // Zero points may differ between batches that share their values.
  const bool repeats = is_shared && spec.inputs.size() == 2;
  return {.family = std::move(family),
          .output = {.images = batches,
                     .width = a.shape[row_axis],
                     .columns = columns,
                     .block = columns},
          .depth = a.shape.back(),
          .left = matrices_of(spec, 0),
          .right = matrices_of(spec, 1),
          .right_batches = repeats ? 1 : batches,
          .packs_right_once =
              spec.is_constant(1) && !is_broadcast && (repeats || !is_shared || batches == 1)};
}

// A column of results lies in memory as a row does. So a matrix that lies by columns, times a
// vector, can be streamed as the vector times its transpose.
void orient(Product& product) {
  const Operand& left = *product.left.values;
  if (product.columns() != 1 || left.has_dense_rows() || !left.has_dense_columns()) return;
  product.output.block = product.output.columns = std::exchange(product.output.width, 1);
  product.right_batches = product.output.images;
  product.packs_right_once = false;
  std::swap(product.left, product.right);
  product.left.values = transposed(product.left.values);
  product.right.values = transposed(product.right.values);
}

}  // namespace
}  // namespace product

Routine prepare(const MatMulPrimitive& /*matmul*/, const KernelSpec& spec) {
  product::Product matmul = product::matmul_product("matmul", spec);
  product::orient(matmul);
  return prepare_product(matmul, spec);
}

Routine prepare(const IntegerMatMulPrimitive& /*matmul*/, const KernelSpec& spec) {
  product::Product matmul = product::matmul_product("integer_matmul", spec);
  matmul.row_zero_points = product::matrices_of(spec, 2);
  matmul.row_zero_points.values = product::transposed(matmul.row_zero_points.values);
  matmul.column_zero_points = product::matrices_of(spec, 3);
  return prepare_product(matmul, spec);
}

}  // namespace tercet::neon
