// Template: a matmul or a convolution, as problem.hpp describes them. shader.cpp makes the definitions.
// ${terms}.shader adds up each tap's terms, in the arithmetic of ${arithmetic}.shader.
// ways/${way}.shader has the entry.
#include "product/words.shader"
#include "product/arithmetic/${arithmetic}.shader"
#include "product/place.shader"
#include "product/right.shader" bytes=${bytes}
#include "product/totals.shader" bytes=${bytes} total_bytes=${total_bytes}
#include "product/${terms}.shader" bytes=${bytes}
#include "product/store.shader" total_bytes=${total_bytes} result_bytes=${result_bytes}

#if HAS_WINDOW
#define STAYS_INSIDE(axis, first) \
  (max(axis##_origin(c) + (first) * axis##_stride(c), axis##_origin(c) + (first) * axis##_stride(c) + axis##_reach(c)) < axis##_extent(c))

// A whole band decides alike, since invocations that run side by side pay for each other's paths.
INLINED State add_terms(Context c, Place place, State state) {
  if (LEFT_WORDS > 0 && STAYS_INSIDE(z, place.z) && STAYS_INSIDE(y, place.y) &&
      STAYS_INSIDE(x, place.band_row))
    return add_window(c, place, state, false);
  return add_window(c, place, state, true);
}
#else
#define add_terms(c, place, state) add_window(c, place, state, false)
#endif

INLINED State summed(Context c, Place place) {
  State state = begin(c, place);
#if CARRIES
  do {
    FOR_EACH_TILE(CLEAR)
    state.end_run = min(state.first_run + runs_per_carry(c), runs(c));
    state = add_terms(c, place, state);
    FOR_EACH_TILE(CARRY)
    state.first_run = state.end_run;
  } while (state.first_run < runs(c));
  return state;
#else
  return add_terms(c, place, state);
#endif
}

#define DECLARE_TOTALS(i, j) Tile tile_##i##j;
STRUCT(Totals) { FOR_EACH_TILE(DECLARE_TOTALS) };

#define FINISH(i, j) totals.tile_##i##j = TOTALS_OF(i, j);
INLINED Totals finished(Context c, Place place, State state) {
  Totals totals;
  FOR_EACH_TILE(FINISH)
  return totals;
}

#if STORES_DOWN
#define TURN(i, j) totals.tile_##i##j = transposed(totals.tile_##i##j);
#define STORE(i, j) store_four(c, place, place.row + to_uint(4 * i), COLUMN_OF(j) + line, totals.tile_##i##j.x);
#else
#define TURN(i, j)
#define STORE(i, j) store_four(c, place, place.row + to_uint(4 * i) + line, COLUMN_OF(j), totals.tile_##i##j.x);
#endif
#define MOVE_UP(i, j) totals.tile_##i##j = moved_up(totals.tile_##i##j);

INLINED void store_all(Context c, Place place, Totals totals) {
  FOR_EACH_TILE(TURN)
  // A loop that no compiler can unroll, since a store may hold a long fused map.
  uint line = 0u;
  do {
    FOR_EACH_TILE(STORE)
    FOR_EACH_TILE(MOVE_UP)
  } while (TILE_ROWS > 1 && ++line < 4u + zero(c));
}

#include "product/ways/${way}.shader" bytes=${bytes}
