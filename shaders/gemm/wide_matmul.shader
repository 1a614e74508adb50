// matmul.shader, with several tiles for each invocation. Follows product.shader.

uint last_across(Context c) { return (columns(c) - 1u) & ~3u; }
#include "gemm/wide.shader" across=column step=4

uint4 right_lines(Context c, Place place, uint first) {
  return first + (place.column + lanes_below(columns(c) - place.column)) * right_column_stride(c);
}

#define START_LEFT(i) uint4 left_##i = left_lines(c, TILE_PLACE(i, 0), left_first);
#define START_RIGHT(j) uint4 right_##j = right_lines(c, TILE_PLACE(0, j), right_first);
#define START_SUMS(i, j) Tile sums_##i##j = make_tile(zeros, zeros, zeros, zeros);
#define LOAD_FOUR_LEFT(i) Tile four_##i = four_steps_left(c, left_##i + k * left_step, left_step);
#define LOAD_LEFT(i) Lanes a_##i = step_left(c, left_##i + k * left_step);

void run(Context c, uint invocation) {
  Place place = place_of(c, invocation);
  if (!is_inside(c, place)) return;

  uint left_first = left_offset(c) + locate(c, left_batch_axes(c), place.batch);
  uint right_first = right_offset(c) + locate(c, right_batch_axes(c), place.batch);
  Lanes zeros = four_of(zero_sum());
  FOR_EACH_DOWN(START_LEFT)
  FOR_EACH_ACROSS(START_RIGHT)
  FOR_EACH_TILE(START_SUMS)
  if (is_first(c) == 0u) {
    FOR_EACH_TILE(RESUME)
  }

  uint left_step = left_depth_stride(c);
  uint k = 0u;
  while (k + 4u <= depth(c)) {
    FOR_EACH_DOWN(LOAD_FOUR_LEFT)
    FOUR_STEPS
  }
  while (k < depth(c)) STEP(LOAD_LEFT)
  STORE_TILES(store_tile)
}
