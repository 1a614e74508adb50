// Template: stores totals, of ${total_bytes} bytes, as results of ${result_bytes}. Narrow elements may
// share a word with another invocation's at the ends of a run; only such words are written atomically.
#if STORES_ALIGNED
#include "elements/store_aligned.shader" name=result bytes=${result_bytes} lanes=4
#else
#include "elements/store.shader" name=result bytes=${result_bytes} lanes=4
#endif
#if IS_CUT
#include "elements/store.shader" name=partial bytes=${total_bytes} lanes=4
#endif

INLINED Words moved_down(Words w) { return make_words(w.y, w.z, w.w, w.x); }

INLINED Packet rounded(Context c, Words totals) {
#if defined(CHECKS_TOTALS) && defined(WATCHES_OVERFLOW)
  uint4 magnitudes = totals & 0x7fffffffu;
  if (max(max(magnitudes.x, magnitudes.y), max(magnitudes.z, magnitudes.w)) >= kLeastFloat16Overflow)
    report_overflow(c);
#endif
  Packet packet = with_lane(empty_packet(), 0u, narrowed(c, totals.x), PRODUCT_BYTES);
  packet = with_lane(packet, 1u, narrowed(c, totals.y), PRODUCT_BYTES);
  packet = with_lane(packet, 2u, narrowed(c, totals.z), PRODUCT_BYTES);
  return with_lane(packet, 3u, narrowed(c, totals.w), PRODUCT_BYTES);
}

// `count` results that are neighbours in memory.
INLINED void store_run(Context c, uint position, uint channel, Words totals, uint count) {
#if IS_CUT
  if (is_last(c) == 0u) {
    for (uint i = 0u; i < count; ++i) {
      store_partial(c, partial_offset(c) + position + i, as_element(totals.x), true);
      totals = moved_down(totals);
    }
    return;
  }
#endif
  Packet results = rounded(c, totals);
#if IS_FUSED
  results = mapped(c, mapped_first(c) + position, mapped_first(c) + position + count, channel, results);
#endif
#if STORES_ALIGNED
  store_aligned_result(c, result_offset(c) + position, results);
#else
  if (count == 4u) {
    store_run_result(c, result_offset(c) + position, results);
    return;
  }
  for (uint i = 0u; i < count; ++i)
    store_result(c, result_offset(c) + position + i, lane_of(results, i, ${result_bytes}u), false);
#endif
}

#if IS_FUSED
#define CHANNEL_OF(column) (mapped_channel(c) + IN_GROUP(group_outputs) + (column))
#else
#define CHANNEL_OF(column) 0u
#endif

// Four results from this row and column: along the row, or with STORES_DOWN along the column.
INLINED void store_four(Context c, Place place, uint row, uint column, Words totals) {
  uint columns = real_columns(c);
#if RESULT_IN_BLOCKS
  totals = if_below(STORES_DOWN != 0 ? four_times(column) : column + LANES, columns, totals, ZERO_WORDS);
#if HAS_BATCHES
  if (place.group + 1u == groups(c))
#endif
    columns += padding_lanes(c);
#endif
  if (row >= rows(c) || column >= columns) return;
#if STORES_ALIGNED
  store_run(c, result_position(c, place, row, column), CHANNEL_OF(column), totals, 4u);
#elif STORES_DOWN
  store_run(c, result_position(c, place, row, column), 0u, totals, min(rows(c) - row, 4u));
#elif RESULT_IN_BLOCKS  // The four may lie in two blocks.
  uint count = min(columns - column, 4u);
  for (uint i = 0u; i < count; i += run_length(c)) {
    store_run(c, result_position(c, place, row, column + i), 0u, totals, min(count, run_length(c)));
    totals = moved_down(totals);
  }
#else
  store_run(c, result_position(c, place, row, column), 0u, totals, min(columns - column, 4u));
#endif
}
