// Template: convolution.shader with several tiles for each invocation, for one group and whole
// blocks of four channels. Elements have ${bytes} bytes. Follows product.shader.
#include "blocked/tile.shader" bytes=${bytes}

uint last_across(Context c) { return (outputs(c) - 1u) >> 2u; }
#include "gemm/wide.shader" across=line step=1

#define START_PIXELS(i) uint4 x_##i = origin_of(c, TILE_PLACE(i, 0)).x;
#define START_OUTPUTS(j) uint4 own_##j = outputs_of(c, TILE_PLACE(0, j));
#define START_SUMS(i, j) Tile sums_##i##j = biases(c, own_##j);
// Lanes in the padding read the image's first pixel, and drop it.
#define START_LEFT(i)                               \
  uint4 tap_##i = x_##i + tap_x * x_dilation(c);    \
  uint4 keep_##i = are_below(tap_##i, width);       \
  uint4 left_##i = from.image + keep_##i * (line + tap_##i * x_input_stride(c));
#define START_RIGHT(j) uint4 right_##j = weights + tap_x * x_weight_stride(c) + own_##j;
#define LOAD_FOUR_LEFT(i) \
  Tile four_##i = kept_columns(four_steps_left(c, left_##i + (k >> 2u) * left_depth_stride(c), 1u), keep_##i);

void run(Context c, uint invocation) {
  Place place = place_of(c, invocation);
  if (!is_inside(c, place)) return;
  place.line *= TILES_ACROSS;

  Origin from = origin_of(c, place);
  FOR_EACH_DOWN(START_PIXELS)
  FOR_EACH_ACROSS(START_OUTPUTS)
  FOR_EACH_TILE(START_SUMS)
  if (is_first(c) == 0u) {
    FOR_EACH_TILE(RESUME)
  }

  for (uint tap_z = 0u; tap_z < z_taps(c); ++tap_z) {
    for (uint tap_y = 0u; tap_y < y_taps(c); ++tap_y) {
      uint z = from.z + tap_z * z_dilation(c);
      uint y = from.y + tap_y * y_dilation(c);
      uint line = z * z_input_stride(c) + y * y_input_stride(c);
      uint width = z < z_extent(c) && y < y_extent(c) ? x_extent(c) : 0u;
      uint weights = right_offset(c) + tap_z * z_weight_stride(c) + tap_y * y_weight_stride(c);
      for (uint tap_x = 0u; tap_x < x_taps(c); ++tap_x) {
        FOR_EACH_DOWN(START_LEFT)
        FOR_EACH_ACROSS(START_RIGHT)
        for (uint k = 0u; k < depth(c);) {
          FOR_EACH_DOWN(LOAD_FOUR_LEFT)
          FOUR_STEPS
        }
      }
    }
  }
  STORE_TILES(store_outputs)
}
