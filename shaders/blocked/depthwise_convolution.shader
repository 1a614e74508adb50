// Template: a blocked convolution, with elements of ${bytes} bytes, in which each channel of a tile
// reads input of its own: depthwise, or in groups that cut across tiles. Follows product.shader.

uint channel_offset(Context c, uint channel) {
  uint block = quotient(channel, input_block_divisor(c));
  return block * left_depth_stride(c) + (channel - block * input_block(c)) * lane_stride(c);
}

Lanes add_pixel(Context c, Lanes sums, uint4 at, uint keep, Lanes weights) {
#if HAS_INPUT_QUADS
  Lanes values = kept(vector_left(c, at.x), four_times(keep));
#else
  Lanes values = kept(step_left(c, at), four_times(keep));
#endif
  return make_lanes(
      add_product(sums.x, values.x, weights.x), add_product(sums.y, values.y, weights.y),
      add_product(sums.z, values.z, weights.z), add_product(sums.w, values.w, weights.w));
}

// Adds one tap's channels, from `channels` on, for four pixels.
Tile add_tap(Context c, Tile sums, uint4 weights, uint4 pixels, uint4 keep, uint4 channels) {
#if HAS_INPUT_QUADS
  uint count = 1u;  // A constant, so that the offsets are worked out once for all the taps.
#else
  uint count = depth(c);
#endif
  for (uint i = 0u; i < count; ++i) {
    uint4 at = make_uint4(channel_offset(c, channels.x + i), channel_offset(c, channels.y + i),
                          channel_offset(c, channels.z + i), channel_offset(c, channels.w + i));
    Lanes factors = step_right(c, weights + i * right_depth_stride(c));
    sums.row0 = add_pixel(c, sums.row0, at + pixels.x, keep.x, factors);
    sums.row1 = add_pixel(c, sums.row1, at + pixels.y, keep.y, factors);
    sums.row2 = add_pixel(c, sums.row2, at + pixels.z, keep.z, factors);
    sums.row3 = add_pixel(c, sums.row3, at + pixels.w, keep.w, factors);
  }
  return sums;
}

#include "blocked/window.shader" bytes=${bytes}
