// Template: the rule for ArgMin and ArgMax of ${bytes}-byte elements, after reduce/keys.shader,
// with ${index_bytes}-byte indices. A pass before the last also writes each chunk's extreme to
// `extremes`. The next pass reduces those, and looks up the winner's index in `earlier`, which is
// laid out as they are.
#include "elements/load.shader" name=earlier bytes=${index_bytes} lanes=4
#include "elements/store.shader" name=extremes bytes=${bytes} lanes=4
#include "elements/store.shader" name=result bytes=${index_bytes} lanes=4
#define STATE_WORDS (${bytes} == 8 ? 3u : 2u)

// rank_flip inverts the positions where the first of equal extremes is to win.
uint4 lift(Context c, uint2 element, uint position) {
  return make_state(key_of(c, element, true), position ^ rank_flip(c));
}

uint4 merge(uint4 a, uint4 b) {
  return (equal_64(key_in(a), key_in(b)) ? a.y < b.y : less_u64(key_in(a), key_in(b))) ? b : a;
}

uint2 index_of(Context c, uint item, uint4 state) {
  uint position = state.y ^ rank_flip(c);
  if (is_first_pass(c) != 0u) {
    return add_64(reduced_begin(c), make_uint2(chunk_of(c, item) * chunk_length(c) + position, 0u));
  }
  uint distance_in_x = start_of(c, item) - x_offset(c) + position * reduced_stride(c);
  return load_earlier(c, earlier_offset(c) + distance_in_x);
}

void store_states(Context c, uint first, uint4 states[4]) {
  Packet indices = empty_packet();
  Packet values = empty_packet();
  for (uint k = 0u; k < 4u; ++k) {
    if (first + k >= item_count(c)) continue;
    indices = with_lane(indices, k, index_of(c, first + k, states[k]), ${index_bytes}u);
    values = with_lane(values, k, element_of(c, key_in(states[k])), ${bytes}u);
  }
  store_packet_result(c, result_axes(c), first, item_count(c), indices);
  if (is_last_pass(c) == 0u) store_packet_extremes(c, result_axes(c), first, item_count(c), values);
}
