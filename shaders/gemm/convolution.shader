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

// 1 for each position that is below `extent`. Padding before the input has wrapped around.
uint4 are_below(uint4 positions, uint extent) {
  return make_uint4(positions.x < extent ? 1u : 0u, positions.y < extent ? 1u : 0u,
                    positions.z < extent ? 1u : 0u, positions.w < extent ? 1u : 0u);
}

// Adds the taps along x, for the input's line (z, y).
Tile add_line(Context c, Tile sums, uint4 weights, uint image, uint z, uint y, uint4 x) {
  uint line = z * z_input_stride(c) + y * y_input_stride(c);
  uint width = z < z_extent(c) && y < y_extent(c) ? x_extent(c) : 0u;
  for (uint tap = 0u; tap < x_taps(c); ++tap) {
    // Lanes in the padding read the image's first pixel, and drop it.
    uint4 keep = are_below(x, width);
    sums = accumulate(c, sums, weights, image + keep * (line + x * x_input_stride(c)), keep);
    weights += x_weight_stride(c);
    x += x_dilation(c);
  }
  return sums;
}

void run(Context c, uint invocation) {
  Place place = place_of(c, invocation);
  if (!is_inside(c, place)) return;

  uint4 weights = left_lines(c, place, left_offset(c) + locate(c, left_batch_axes(c), place.batch));
  uint image = right_offset(c) + locate(c, right_batch_axes(c), place.batch);
  uint plane = quotient(place.line, height_divisor(c));
  uint z = z_origin(c) + plane * z_stride(c);
  uint y = y_origin(c) + (place.line - plane * height(c)) * y_stride(c);
  uint4 x = x_origin(c) + (place.column + lanes_below(columns(c) - place.column)) * x_stride(c);

  Tile sums = biases(c, place);
  if (is_first(c) == 0u) sums = resumed(c, place, sums);
  for (uint i = 0u; i < z_taps(c); ++i) {
    for (uint j = 0u; j < y_taps(c); ++j) {
      sums = add_line(c, sums, weights + (i * z_weight_stride(c) + j * y_weight_stride(c)), image,
                      z + i * z_dilation(c), y + j * y_dilation(c), x);
    }
  }
  store_tile(c, place, sums);
}
