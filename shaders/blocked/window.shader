// Template: slides a blocked convolution's window, over elements of ${bytes} bytes. `left` is the
// input and `right` the weights. A batch is a line of pixels, a tile's rows are four of those, and
// its columns are four channels of a block. Follows the definition of add_tap().
#include "elements/load.shader" name=bias bytes=${bytes} lanes=4
#include "gemm/taps.shader" add=add_tap Extra=uint4

// The input channel that an output's first term reads, counted from the first that is bound.
uint channel_of(Context c, uint own) {
  uint group = quotient(first_output(c) + own, group_outputs_divisor(c));
  return first_channel(c) + group * group_inputs(c);
}

Lanes biases(Context c, uint4 own) {
  if (has_bias(c) == 0u) return four_of(zero_sum());
  uint4 at = bias_offset(c) + own * bias_stride(c);
  return make_lanes(widened(load_bias(c, at.x)), widened(load_bias(c, at.y)),
                    widened(load_bias(c, at.z)), widened(load_bias(c, at.w)));
}

void run(Context c, uint invocation) {
  Place place = place_of(c, invocation);
  if (!is_inside(c, place)) return;

  // Lanes past the last channel repeat earlier ones, and are cleared at the end.
  uint first = place.line * columns(c) + place.column;
  uint4 own = min(first, (outputs(c) - 1u) & ~3u) + make_uint4(0u, 1u, 2u, 3u);
  own = min(own, four_times(outputs(c) - 1u));
  uint4 weights = right_offset(c) + own * output_weight_stride(c);
  uint4 channels = make_uint4(channel_of(c, own.x), channel_of(c, own.y), channel_of(c, own.z),
                              channel_of(c, own.w));

  uint plane = quotient(place.batch, height_divisor(c));
  uint image = quotient(plane, planes_divisor(c));
  uint z = z_origin(c) + (plane - image * planes(c)) * z_stride(c);
  uint y = y_origin(c) + (place.batch - plane * height(c)) * y_stride(c);
  uint4 x = x_origin(c) + (place.row + lanes_below(rows(c) - place.row)) * x_stride(c);

  Lanes bias_row = biases(c, own);
  Tile sums = make_tile(bias_row, bias_row, bias_row, bias_row);
  if (is_first(c) == 0u) sums = resumed(c, place, sums);
  sums = add_window(c, sums, weights, left_offset(c) + image * image_stride(c), z, y, x, channels);
  uint4 is_real = are_below(first + make_uint4(0u, 1u, 2u, 3u), outputs(c));
  store_tile(c, place, make_tile(kept(sums.row0, is_real), kept(sums.row1, is_real),
                                 kept(sums.row2, is_real), kept(sums.row3, is_real)));
}
