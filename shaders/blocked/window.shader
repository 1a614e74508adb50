// Template: slides a blocked convolution's window, over elements of ${bytes} bytes. `left` is the
// input and `right` the weights. A batch is a line of pixels, a tile's rows are four of those, and
// its columns are four channels of a block. Follows the definition of add_tap().
#include "blocked/tile.shader" bytes=${bytes}
#include "gemm/taps.shader" add=add_tap Extra=uint4

// The input channel that an output's first term reads, counted from the first that is bound.
uint channel_of(Context c, uint own) {
  uint group = quotient(first_output(c) + own, group_outputs_divisor(c));
  return first_channel(c) + group * group_inputs(c);
}

void run(Context c, uint invocation) {
  Place place = place_of(c, invocation);
  if (!is_inside(c, place)) return;

  uint4 own = outputs_of(c, place);
  uint4 weights = right_offset(c) + own * output_weight_stride(c);
  uint4 channels = make_uint4(channel_of(c, own.x), channel_of(c, own.y), channel_of(c, own.z),
                              channel_of(c, own.w));
  Origin from = origin_of(c, place);
  Tile sums = biases(c, own);
  if (is_first(c) == 0u) sums = resumed(c, place, sums);
  store_outputs(c, place, add_window(c, sums, weights, from.image, from.z, from.y, from.x, channels));
}
