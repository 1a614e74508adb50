// Template: the channels and pixels of a blocked convolution's tile. Elements have ${bytes} bytes.
// Follows product.shader.
#include "elements/load.shader" name=bias bytes=${bytes} lanes=4

uint first_output_of(Context c, Place place) { return place.line * columns(c) + place.column; }

// Lanes past the last channel repeat earlier ones, and are cleared at the end.
uint4 outputs_of(Context c, Place place) {
  uint4 own = min(first_output_of(c, place), (outputs(c) - 1u) & ~3u) + make_uint4(0u, 1u, 2u, 3u);
  return min(own, four_times(outputs(c) - 1u));
}

Tile biases(Context c, uint4 own) {
  Lanes row = four_of(zero_sum());
  if (has_bias(c) != 0u) {
    uint4 at = bias_offset(c) + own * bias_stride(c);
    row = make_lanes(widened(load_bias(c, at.x)), widened(load_bias(c, at.y)),
                     widened(load_bias(c, at.z)), widened(load_bias(c, at.w)));
  }
  return make_tile(row, row, row, row);
}

Tile kept_columns(Tile tile, uint4 keep) {
  return make_tile(kept(tile.row0, keep), kept(tile.row1, keep), kept(tile.row2, keep),
                   kept(tile.row3, keep));
}

void store_outputs(Context c, Place place, Tile sums) {
  uint4 is_real = are_below(first_output_of(c, place) + make_uint4(0u, 1u, 2u, 3u), outputs(c));
  store_tile(c, place, kept_columns(sums, is_real));
}

// Where the first tap of a tile's pixels lies in the input.
STRUCT(Origin) {
  uint image;
  uint z;
  uint y;
  uint4 x;
};

Origin origin_of(Context c, Place place) {
  uint plane = quotient(place.batch, height_divisor(c));
  uint image = quotient(plane, planes_divisor(c));
  Origin origin;
  origin.image = left_offset(c) + image * image_stride(c);
  origin.z = z_origin(c) + (plane - image * planes(c)) * z_stride(c);
  origin.y = y_origin(c) + (place.batch - plane * height(c)) * y_stride(c);
  origin.x = x_origin(c) + (place.row + lanes_below(rows(c) - place.row)) * x_stride(c);
  return origin;
}
