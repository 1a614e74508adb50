// Folds segments through a tree of partial results, so that no invocation takes long however long
// a segment is. A chunk of level 1 has 2^first_shift entries, and one of each further level 2^fan_in
// chunks of the level below. Chunks count from their segment's start. One that starts at entry e is
// kept in slot e >> shift of its level, in `work`.
//
// A pass makes level top_level + 1 or, if is_final, the results. The rule that comes before this
// text has a uint4 state for each strip of columns, and gives identity(), merged(), with_entry() and
// store_results().
#include "elements/axes.shader"
#include "segments/segments.shader"

uint shift_at(Context c, uint level) { return first_shift(c) + (level - 1u) * fan_in(c); }

// Of the state for one line, which is a row and a strip.
uint place_in_work(Context c, uint level, uint entry, uint line) {
  uint slot = entry >> shift_at(c, level);
  for (uint below = 1u; below < level; ++below) slot += entry_count(c) >> shift_at(c, below);
  return work_offset(c) / 4u + slot * line_count(c) + line;
}

uint4 fold(Context c, uint2 entries, uint row, uint strip) {
  uint4 state = identity();
  uint at = entries.x;
  for (uint level = top_level(c); level > 0u; --level) {
    uint size = 1u << shift_at(c, level);
    if (entries.y - at < size) continue;
    uint place = place_in_work(c, level, at, row * strip_count(c) + strip);
    for (; entries.y - at >= size; at += size) {
      state = merged(state, QUAD(c, work, place));
      place += line_count(c);
    }
  }
  for (; at < entries.y; ++at) state = with_entry(c, state, at, row, strip);
  return state;
}

// The chunk that starts in a slot holds that slot's last entry. It is empty if there is none.
uint2 chunk_in(Context c, uint slot, uint shift) {
  uint last = ((slot + 1u) << shift) - 1u;
  uint2 entries = entries_of(c, segment_holding(c, last));
  uint first = entries.x + ((last - entries.x) >> shift << shift);
  bool exists = entries.x <= last && first + (1u << shift) <= entries.y;
  return exists ? make_uint2(first, first + (1u << shift)) : make_uint2(0u, 0u);
}

void run(Context c, uint invocation) {
  if (invocation >= count(c)) return;
  uint lines = quotient(invocation, own_strips(c));
  uint items = quotient(lines, own_rows(c));
  uint strip = invocation - lines * own_strip_count(c) + first_strip(c);
  uint row = lines - items * own_row_count(c) + first_row(c);
  uint item = items + first_item(c);

  uint level = top_level(c) + 1u;
  uint2 entries = is_final(c) != 0u ? entries_of(c, item) : chunk_in(c, item, shift_at(c, level));
  uint4 state = fold(c, entries, row, strip);
  if (is_final(c) != 0u) {
    uint at = result_offset(c) + (items * row_count(c) + row - first_row(c)) * column_count(c);
    store_results(c, state, entries, strip, at + (strip - first_strip(c)) * LANES);
  } else {
    uint line = row * strip_count(c) + strip;
    QUAD(c, work, place_in_work(c, level, item << shift_at(c, level), line)) = state;
  }
}
