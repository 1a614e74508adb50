// gemm/convolution.shader on 8-bit factors, with no bias. Follows product.shader.
#include "integer/sums.shader"
#include "gemm/taps.shader" add=add_products Extra=Zeros

void run(Context c, uint invocation) {
  Place place = place_of(c, invocation);
  if (!is_inside(c, place)) return;
  store_tile(c, place, add_taps(c, place, first_sums(c, place), zeros_of(c, place)));
}
