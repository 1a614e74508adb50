// Template: adds SHARED_TAPS taps along x, of ${bytes}-byte elements, where each of a tile's four
// columns reads a channel of its own. The sums are float32, also of bytes.
#if LEFT_WORDS == 0
#include "elements/load.shader" name=left bytes=${bytes} lanes=4
#endif

STRUCT(State) {
  SumTile sums;
  uint4 channels;  // In the left's first pixel.
  uint4 right;
  float4 left_zeros;
  float4 right_zeros;
};

INLINED float4 four_values(Words w) {
  return make_float4(value_of(w.x), value_of(w.y), value_of(w.z), value_of(w.w));
}

INLINED uint channel_of(Context c, uint column) {
#if LEFT_WORDS == 0
  column = quotient(first_copy(c) + column, multiplier_divisor(c));
#endif
  return left_channel(c, first_channel(c) + column);
}

INLINED State begin(Context c, Place place) {
  State state;
  uint4 columns = columns_from(c, place.column);
  state.channels = START_OF(left) + make_uint4(channel_of(c, columns.x), channel_of(c, columns.y),
                                               channel_of(c, columns.z), channel_of(c, columns.w));
  if (LEFT_WORDS > 0) state.channels >>= 2u;
  state.right = right_columns(c, START_OF(right), place.column);
#if HAS_ZERO_POINTS
  state.sums = zero_sums();
  state.left_zeros = four_values(row_zeros(c, place, 0u));
  state.right_zeros = four_values(column_zeros(c, place, place.column));
#else
  state.sums = as_sums(first_totals(c, place, 0u, place.column));
#endif
  return state;
}

// Indices count vectors of four channels, if there are such.
#define PIXEL_UNITS(elements) (LEFT_WORDS > 0 ? to_uint(to_int(elements) >> 2) : (elements))

// A pixel in the padding reads the image's first, and drops it.
INLINED float4 pixel_values(Context c, State state, uint4 at, uint x, uint width, bool has_masks) {
  bool is_inside = !has_masks || x < width;
  uint4 first = state.channels;
  at = is_inside ? at : first;
#if LEFT_WORDS == 0
  Words elements = FOUR_ELEMENTS(c, left, at);
#elif LEFT_WORDS == 4
  Words elements = VECTOR(c, left, at.x);
#elif LEFT_WORDS == 2
  uint2 pairs = VECTOR(c, left, at.x);
  Words elements = make_words(pairs.x & 0xffffu, pairs.x >> 16u, pairs.y & 0xffffu, pairs.y >> 16u);
#else
  Words elements = four_times(VECTOR(c, left, at.x)) >> (8u * LANES);
#endif
#if HAS_ZERO_POINTS
  float4 values = four_values(elements ^ LEFT_FLIP) - state.left_zeros;
#else
  float4 values = four_values(elements);
#endif
  return is_inside ? values : make_float4(0.0f, 0.0f, 0.0f, 0.0f);
}

INLINED float4 tap_values(Context c, State state, uint4 at) {
  float4 values = four_values(right_words(c, at, 0u));
#if HAS_ZERO_POINTS
  values -= state.right_zeros;
#endif
  return values;
}

#if RIGHT_IN_PANELS
#define TAP_STEP PANEL_VECTORS
#else
#define TAP_STEP RIGHT_UNITS(x_weight_stride(c))
#endif
#define LOAD_TAP(t) float4 tap_##t = tap_values(c, state, weights + to_uint(t) * TAP_STEP);
#define LOAD_PIXEL(n)                                                                            \
  float4 pixel_##n = pixel_values(c, state, at, tap.x + to_uint(n) * apart, tap.width, has_masks); \
  at += pixel_step;
#define MULTIPLY(i, t, n) row_##i = multiply_add(pixel_##n, tap_##t, row_##i);

INLINED State add_tap(Context c, Place place, State state, Tap tap, bool has_masks) {
  uint apart = SHARED_TAPS > 1u ? 1u : x_stride(c);
  uint pixel_step = apart * PIXEL_UNITS(x_input_stride(c));
  uint4 at = state.channels + PIXEL_UNITS(tap.line + tap.x * x_input_stride(c));
  uint4 weights = state.right + RIGHT_UNITS(tap.weights);
  float4 row_0 = state.sums.x;
  float4 row_1 = state.sums.y;
  float4 row_2 = state.sums.z;
  float4 row_3 = state.sums.w;
  STEPS_ALONG_X
  state.sums = make_sum_tile(row_0, row_1, row_2, row_3);
  return state;
}

// Mesa moves nothing out of a loop, so each value is worked out as early as it can be.
INLINED State add_window(Context c, Place place, State state, bool has_masks) {
  uint first_x = x_origin(c) + place.row * x_stride(c);
  uint first_y = y_origin(c) + place.y * y_stride(c);
  uint z = z_origin(c) + place.z * z_stride(c);
  for (uint i = 0u; i < z_taps(c); ++i, z += z_dilation(c)) {
    uint plane = z * z_input_stride(c);
    uint height = below_or_zero(z, z_extent(c), y_extent(c));
    uint weights = i * z_weight_stride(c);
    uint y = first_y;
    for (uint j = 0u; j < y_taps(c); ++j, y += y_dilation(c), weights += y_weight_stride(c)) {
      Tap tap;
      tap.line = plane + y * y_input_stride(c);
      tap.width = below_or_zero(y, height, x_extent(c));
      tap.x = first_x;
      tap.weights = weights;
      for (uint k = 0u; k < (SHARED_TAPS > 1u ? 1u : x_taps(c)); ++k) {
        state = add_tap(c, place, state, tap, has_masks);
        tap.x += x_dilation(c);
        tap.weights += x_weight_stride(c);
      }
    }
  }
  return state;
}

#if HAS_ZERO_POINTS
#define TOTALS_OF(i, j) with_sums(first_totals(c, place, 0u, place.column), state.sums)
#else
#define TOTALS_OF(i, j) as_totals(state.sums)
#endif
