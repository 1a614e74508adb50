// Template: the first pass of top-k, on ${bytes}-byte elements, after top_k/entries.shader. Each
// invocation makes a run of the best entries of its chunk, by insertion into registers.
#include "expression/float_order.shader"
#include "rows/view.shader" name=x bytes=${bytes}
#define LONGEST_RUN ${longest_run}u

// The type is a parameter, so that all those of one size share a program. key_flip inverts the sign
// bit of a signed integer, and the whole key where the smallest come first.
uint4 entry_of(Context c, uint2 element, uint index) {
#if ${bytes} == 1
  if (is_bool(c) != 0u) element.x = min(element.x, 1u);
#elif ${bytes} < 8
  uint2 format = make_uint2(1u << (8u * ${bytes}u - 1u), infinity_bits(c));
  uint float_key = float_to_key(float_abs(element.x, format) == 0u ? 0u : element.x, format);
  if (infinity_bits(c) != 0u) element.x = float_is_nan(element.x, format) ? ~0u : float_key;
#endif
  uint2 key = element ^ key_flip(c);
  return make_uint4(key.x, ~index, ${bytes} == 8 ? key.y : 0u, 0u);
}

void run(Context c, uint invocation) {
  Item item = item_of(c, invocation);
  if (!item.exists) return;
  Line of = line_in_x(c, item);

  // The loops over `best` have fixed counts, so that they unroll and it stays in registers. A short
  // run takes its end, after entries that nothing displaces, so the last is always the one to beat.
  uint4 best[LONGEST_RUN];
  uint unused = LONGEST_RUN - run_length(c);
  for (uint j = 0u; j < LONGEST_RUN; ++j) {
    uint bits = j < unused ? ~0u : 0u;
    best[j] = make_uint4(bits, bits, ${bytes} == 8 ? bits : 0u, 0u);
  }

  Packet packet = empty_packet();
  for (uint term = item.begin; term < item.end; ++term) {
    uint lane = (term - item.begin) & 3u;
    if (lane == 0u) packet = read_x(c, of, term, lanes_at(c, item, term));
    uint4 entry = entry_of(c, lane_of(packet, lane, ${bytes}u), first_index(c) + term);
    if (!precedes(entry, best[LONGEST_RUN - 1u])) continue;
    for (uint j = 0u; j < LONGEST_RUN; ++j) {
      uint4 held = best[j];
      bool displaces = precedes(entry, held);
      best[j] = displaces ? entry : held;
      entry = displaces ? held : entry;
    }
  }

  uint row_start = start_in_sorted(c, item.row);
  for (uint place = run_length(c); place > 0u; --place) {
    if (place <= item.end - item.begin) {
      write_entry(c, row_start, item.chunk * run_length(c) + place - 1u, best[LONGEST_RUN - 1u]);
    }
    for (uint k = LONGEST_RUN - 1u; k > 0u; --k) best[k] = best[k - 1u];
  }
}
