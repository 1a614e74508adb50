// gemm/matmul.shader on 8-bit factors. Follows product.shader.
#include "integer/sums.shader"

void run(Context c, uint invocation) {
  Place place = place_of(c, invocation);
  if (!is_inside(c, place)) return;

  uint4 left_at = left_lines(c, place, left_offset(c) + locate(c, left_batch_axes(c), place.batch));
  uint4 right_at = right_offset(c) + locate(c, right_batch_axes(c), place.batch) +
                   (place.column + lanes_below(columns(c) - place.column)) * right_column_stride(c);
  store_tile(c, place, add_products(c, first_sums(c, place), left_at, right_at, four_times(1u),
                                    zeros_of(c, place)));
}
