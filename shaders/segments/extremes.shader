// Template: the rule of fold.shader for the extremes of ${bytes}-byte elements, which are floats if
// ${is_float}, or for their places if finds_place. A state is one column's greatest key, with a rank
// that is the entry's number, inverted if the first of equal keys is to win.
#include "elements/load.shader" name=values bytes=${bytes} lanes=4
#include "reduce/keys.shader" bytes=${bytes} is_float=${is_float} is_bool=0 format=FORMAT_f32
#include "segments/index_vector.shader" name=positions

#define LANES 1u

uint4 merged(uint4 a, uint4 b) {
  bool b_wins = equal_64(key_in(a), key_in(b)) ? b.y > a.y : less_u64(key_in(a), key_in(b));
  return b_wins ? b : a;
}

uint rank_flip(Context c) { return takes_last(c) != 0u ? 0u : ~0u; }

uint2 value_at(Context c, uint entry, uint column) {
  return load_values(c, values_offset(c) + entry * values_stride_0(c) + column * values_stride_2(c));
}

uint4 with_entry(Context c, uint4 state, uint entry, uint row, uint column) {
  uint2 key = key_of(c, value_at(c, entry, column), finds_place(c) != 0u);
  return merged(state, make_state(key, entry ^ rank_flip(c)));
}

// The first position with no entry, or the last. Up to it, entries fill the line from that end.
uint gap_in(Context c, uint2 entries) {
  bool from_end = takes_last(c) != 0u;
  uint last = last_position(c);
  uint low = 0u;
  uint high = entries.y - entries.x;
  while (low < high) {
    uint i = low + ((high - low) >> 1u);
    uint position = positions_at(c, from_end ? entries.y - 1u - i : entries.x + i, last);
    bool is_filled = position == (from_end ? last - i : i);
    low = is_filled ? i + 1u : low;
    high = is_filled ? high : i;
  }
  return from_end ? last - low : low;
}

void store_results(Context c, uint4 best, uint2 entries, uint column, uint at) {
  uint2 zero = make_uint2(0u, 0u);
  bool is_empty = entries.x == entries.y;
  uint entry = is_empty ? 0u : clamp(best.y ^ rank_flip(c), entries.x, entries.y - 1u);
  bool has_zeros = entries.y - entries.x < line_length(c);
  bool zero_wins = has_zeros && (is_empty || less_u64(key_in(best), key_of(c, zero, true)));

  uint2 found = zero_wins ? zero : is_empty ? of_nothing(c) : value_at(c, entry, column);
  if (finds_place(c) != 0u) {
    uint place = is_empty ? ~0u : entry - entries.x;
    if (line_length(c) > 0u) place = positions_at(c, entry, last_position(c));
    if (zero_wins || (has_zeros && equal_64(key_in(best), key_of(c, zero, true)))) {
      uint gap = gap_in(c, entries);
      if (zero_wins || (gap > place) == (takes_last(c) != 0u)) place = gap;
    }
    found = from_i32(to_int(place));
  }
  bool is_wide = ${bytes} == 8 || finds_place(c) != 0u;
  WORD(c, result, is_wide ? 2u * at : at) = found.x;
  if (is_wide) WORD(c, result, 2u * at + 1u) = found.y;
}
