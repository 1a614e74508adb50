// Template: what a tile's sums start from. Elements have ${bytes} bytes, and totals ${total_bytes}.
#if BIAS_IS_ALIGNED
#include "elements/load_aligned.shader" name=bias bytes=${bytes} lanes=4
#elif HAS_BIAS
#include "elements/load.shader" name=bias bytes=${bytes} lanes=4
#endif
#if IS_CUT
#include "elements/load.shader" name=partial bytes=${total_bytes} lanes=4
#define IS_FIRST (is_first(c) != 0u)
#else
#define IS_FIRST true
#endif
#if HAS_ZERO_POINTS
#include "elements/load.shader" name=left_zero bytes=1 lanes=4
#include "elements/load.shader" name=right_zero bytes=1 lanes=4

// Flipped like the factors, and then as int32.
INLINED uint4 signed_bytes(uint4 bytes, uint flip) { return ((bytes ^ flip ^ 0x80u) & 0xffu) - 0x80u; }

INLINED uint4 row_zeros(Context c, Place place, uint i) {
#if HAS_WINDOW  // A convolution has only one.
  return signed_bytes(VALUES_AT(left_zero, four_times(0u)), LEFT_FLIP);
#else
  return signed_bytes(VALUES_AT(left_zero, rows_of(c, place, i)), LEFT_FLIP);
#endif
}

INLINED uint4 column_zeros(Context c, Place place, uint column) {
#if NEEDS_ROW_SUMS
  return signed_bytes(VALUES_AT(right_zero, columns_from(c, column)), right_flip(c));
#else
  return four_times(0u);
#endif
}
#endif

// The bias, or what the dispatch before this one left.
INLINED Tile first_totals(Context c, Place place, uint i, uint column) {
  uint4 columns = columns_from(c, column);
  Words row = ZERO_WORDS;
#if HAS_BIAS
#if BIAS_IS_ALIGNED
  Packet four = load_aligned_bias(c, START_OF(bias) + IN_GROUP(bias_group_stride) + columns.x);
  row = make_words(lane_of(four, 0u, ${bytes}u).x, lane_of(four, 1u, ${bytes}u).x,
                   lane_of(four, 2u, ${bytes}u).x, lane_of(four, 3u, ${bytes}u).x);
#else
  row = VALUES_AT(bias, columns);
#endif
  row = make_words(widened(row.x), widened(row.y), widened(row.z), widened(row.w));
  if (place.member > 0u) row = ZERO_WORDS;
#endif
  Tile totals = make_tile(row, row, row, row);
#if IS_CUT
  for (uint k = 0u; k < 4u && !IS_FIRST && place.member == 0u; ++k) {
    uint x = min(place.row + 4u * i + k, rows(c) - 1u);
    uint4 at = partial_offset(c) +
               make_uint4(result_position(c, place, x, columns.x), result_position(c, place, x, columns.y),
                          result_position(c, place, x, columns.z), result_position(c, place, x, columns.w));
    totals = make_tile(totals.y, totals.z, totals.w, FOUR_ELEMENTS(c, partial, at));
  }
#endif
  return totals;
}

#include "product/four.shader" name=SumTile type=Sums make=make_sum_tile

INLINED Words totals_of(Sums s) {
  return make_words(total_of(s.x), total_of(s.y), total_of(s.z), total_of(s.w));
}

#ifdef MOST_WORDS  // Sums are narrower than totals, which take them over before they grow too long.
INLINED SumTile zero_sums() {
  Sums row = make_sums(ZERO_SUM, ZERO_SUM, ZERO_SUM, ZERO_SUM);
  return make_sum_tile(row, row, row, row);
}

INLINED Words plus(Words a, Words b) {
  return make_words(add_totals(a.x, b.x), add_totals(a.y, b.y), add_totals(a.z, b.z), add_totals(a.w, b.w));
}

INLINED Tile with_sums(Tile t, SumTile s) {
  return make_tile(plus(t.x, totals_of(s.x)), plus(t.y, totals_of(s.y)), plus(t.z, totals_of(s.z)),
                   plus(t.w, totals_of(s.w)));
}
#else
INLINED Sums sums_from(Words t) {
  return make_sums(sum_from(t.x), sum_from(t.y), sum_from(t.z), sum_from(t.w));
}

INLINED SumTile as_sums(Tile t) {
  return make_sum_tile(sums_from(t.x), sums_from(t.y), sums_from(t.z), sums_from(t.w));
}

INLINED Tile as_totals(SumTile s) {
  return make_tile(totals_of(s.x), totals_of(s.y), totals_of(s.z), totals_of(s.w));
}
#endif

// One tap of the window, for an invocation's first row.
STRUCT(Tap) {
  uint line;     // From the image's first pixel to that of the input's line.
  uint x;
  uint width;    // Of that line, or 0 if it is padding.
  uint weights;  // From the right's first tap.
};
