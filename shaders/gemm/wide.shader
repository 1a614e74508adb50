// Template: TILES_DOWN x TILES_ACROSS tiles for each invocation, which share their loads. The lists
// FOR_EACH_DOWN, FOR_EACH_ACROSS and FOR_EACH_TILE spell them out, since an array might not stay in
// registers. Tiles lie side by side along a Place's `${across}`, ${step} apart. Follows product.shader,
// and a definition of last_across().

// A tile past an edge repeats the last one, and is not stored.
Place tile_place(Context c, Place place, uint down, uint across) {
  place.row = min(place.row + 4u * down, (rows(c) - 1u) & ~3u);
  place.${across} = min(place.${across} + ${step}u * across, last_across(c));
  return place;
}

#define TILE_PLACE(i, j) tile_place(c, place, to_uint(i), to_uint(j))
#define RESUME(i, j) sums_##i##j = resumed(c, TILE_PLACE(i, j), sums_##i##j);

// STEP adds term `k`, and moves on. TAKE_LEFT gives it the next of the four steps in four_i.
#define TAKE_LEFT(i)           \
  Lanes a_##i = four_##i.row0; \
  four_##i = make_tile(four_##i.row1, four_##i.row2, four_##i.row3, a_##i);
#define LOAD_RIGHT(j) Lanes b_##j = step_right(c, right_##j + k * right_depth_stride(c));
#define MULTIPLY(i, j) sums_##i##j = add_outer_product(sums_##i##j, a_##i, b_##j);
#define STEP(LEFT) { FOR_EACH_DOWN(LEFT) FOR_EACH_ACROSS(LOAD_RIGHT) FOR_EACH_TILE(MULTIPLY) ++k; }
#define FOUR_STEPS STEP(TAKE_LEFT) STEP(TAKE_LEFT) STEP(TAKE_LEFT) STEP(TAKE_LEFT)

// A loop, so that there is one copy of the store, which may hold a long fused map.
#define CHOOSE(i, j) if (down == to_uint(i) && across == to_uint(j)) sums = sums_##i##j;
#define STORE_TILES(store)                                                                    \
  for (uint tile = 0u; tile < TILES_DOWN * TILES_ACROSS; ++tile) {                            \
    uint down = tile / TILES_ACROSS;                                                          \
    uint across = tile % TILES_ACROSS;                                                        \
    Tile sums = sums_00;                                                                      \
    FOR_EACH_TILE(CHOOSE)                                                                     \
    if (place.row + 4u * down < rows(c) && place.${across} + ${step}u * across <= last_across(c)) \
      store(c, tile_place(c, place, down, across), sums);                                     \
  }
