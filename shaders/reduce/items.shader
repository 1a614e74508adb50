// An item is one chunk of the reduced axis, at one position of the other axes. It is folded into a
// state, a uint4, by a rule, which defines:
//   STATE_WORDS                       how many of a state's components it uses
//   identity()                        the state of no elements
//   lift(c, element, position)        the state of one element, at a position within its chunk
//   merge(a, b)                       the state of both
//   store_states(c, first, states)    writes out four consecutive items, or those that exist
#include "elements/axes.shader"

uint chunk_of(Context c, uint item) { return quotient(item, items_per_chunk(c)); }

// The last chunk may be short.
uint length_of(Context c, uint item) {
  if (item >= item_count(c)) return 0u;
  return min(chunk_length(c), reduced_count(c) - chunk_of(c, item) * chunk_length(c));
}

uint start_of(Context c, uint item) { return x_offset(c) + locate(c, x_axes(c), item); }
