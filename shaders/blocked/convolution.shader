// Template: a blocked convolution, with elements of ${bytes} bytes, in which the four channels of a
// tile read the same input. Follows product.shader.

// Adds one tap's channels, from `channels` on, for four pixels.
Tile add_tap(Context c, Tile sums, uint4 weights, uint4 pixels, uint4 keep, uint4 channels) {
  uint block = quotient(channels.x, input_block_divisor(c));
  uint lane = channels.x - block * input_block(c);
  uint4 block_at = pixels + block * left_depth_stride(c);
  uint weight_step = right_depth_stride(c);
  uint remaining = depth(c);
#if HAS_INPUT_QUADS
  for (; remaining >= 4u; remaining -= 4u) {
    Tile a = four_steps_left(c, block_at + lane, 1u);
    Tile b = four_steps_right(c, weights, weight_step);
    sums = add_outer_product(sums, kept(a.row0, keep), b.row0);
    sums = add_outer_product(sums, kept(a.row1, keep), b.row1);
    sums = add_outer_product(sums, kept(a.row2, keep), b.row2);
    sums = add_outer_product(sums, kept(a.row3, keep), b.row3);
    weights += 4u * weight_step;
    lane = lane + 4u == input_block(c) ? 0u : lane + 4u;
    block_at += lane == 0u ? left_depth_stride(c) : 0u;
  }
#endif
  for (; remaining > 0u; --remaining) {
    Lanes column = kept(step_left(c, block_at + lane * lane_stride(c)), keep);
    sums = add_outer_product(sums, column, step_right(c, weights));
    weights += weight_step;
    lane = lane + 1u == input_block(c) ? 0u : lane + 1u;
    block_at += lane == 0u ? left_depth_stride(c) : 0u;
  }
  return sums;
}

#include "blocked/window.shader" bytes=${bytes}
