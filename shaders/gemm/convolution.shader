// Template: a convolution with elements of ${bytes} bytes. `left` is the weights and `right` the
// input. A batch is a group of an image, a tile is output channels by four pixels of a line, and
// each tap adds a product whose depth is the input channels. Follows product.shader.
#include "elements/load.shader" name=bias bytes=${bytes} lanes=4

Tile biases(Context c, Place place) {
  Lanes values = four_of(zero_sum());
  if (has_bias(c) != 0u) {
    uint4 at = bias_offset(c) + locate(c, bias_batch_axes(c), place.batch) +
               (place.row + lanes_below(rows(c) - place.row)) * bias_row_stride(c);
    values = make_lanes(widened(load_bias(c, at.x)), widened(load_bias(c, at.y)),
                        widened(load_bias(c, at.z)), widened(load_bias(c, at.w)));
  }
  return make_tile(four_of(values.x), four_of(values.y), four_of(values.z), four_of(values.w));
}

Tile add_tap(Context c, Tile sums, uint4 weights, uint4 pixels, uint4 keep, uint unused) {
  return accumulate(c, sums, weights, pixels, keep);
}

#include "gemm/taps.shader" add=add_tap Extra=uint

void run(Context c, uint invocation) {
  Place place = place_of(c, invocation);
  if (!is_inside(c, place)) return;

  Tile sums = biases(c, place);
  if (is_first(c) == 0u) sums = resumed(c, place, sums);
  store_tile(c, place, add_taps(c, place, sums, 0u));
}
