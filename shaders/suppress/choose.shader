// An invocation walks one list's block in order. It keeps each box that still stands and overlaps
// none that it has kept.
#include "elements/store.shader" name=result bytes=1 lanes=4
#include "suppress/state.shader"

void run(Context c, uint list) {
  if (list >= lists(c)) return;
  uint list_state = state_of(c, list);
  uint marks_at = result_offset(c) + locate(c, result_lists(c), list);
  uint kept = kept_so_far(c, list_state);
  uint kept_bits[BLOCK_WORDS];
  uint marks = 0u;
  for (uint index = 0u; index < block(c); ++index) {
    if ((index & 31u) == 0u) kept_bits[index >> 5u] = 0u;
    uint record = record_of(list_state, index);
    bool keeps = WORD(c, state, record) != 0u && kept < most_kept(c);
    for (uint word = 0u; keeps && word * 32u < index; ++word) {
      keeps = (WORD(c, state, record + 4u + word) & kept_bits[word]) == 0u;
    }
    if (keeps) {
      kept_bits[index >> 5u] |= 1u << (index & 31u);
      QUAD(c, state, ((list_state + kept_at(c)) >> 2u) + kept) = box_of(c, list, index);
      kept += 1u;
    }
    marks = (marks >> 8u) | (keeps ? 1u << 24u : 0u);
    if ((index & 3u) == 3u) {
      store_run_result(c, marks_at + index - 3u, make_packet(four_times(marks), four_times(0u)));
    } else if (index >= (block(c) & ~3u)) {
      store_result(c, marks_at + index, make_uint2(marks >> 24u, 0u), false);
    }
  }
  WORD(c, state, list_state) = kept;
}
