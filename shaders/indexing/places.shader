// From a pick's number to its place in the table. PlaceFinder, in places.hpp, makes the parameters.
#include "elements/axes.shader"

// The first to report is the one that is heard. See Report in index_checks.cpp.
void report_bad_index(Context c, uint2 index, uint extent) {
  if (ATOMIC_MAX(c, status, 0u, TICKET(c)) == TICKET(c)) return;
  WORD(c, status, 1u) = extent;
  WORD(c, status, 2u) = index.x;
  WORD(c, status, 3u) = index.y;
}

// The position along an axis that element `at` of the indices names, clamped if need be.
uint position_at(Context c, uint at, uint extent) {
  uint word = at * index_words(c);
  uint low = WORD(c, indices, word);
  uint sign_bits = to_uint(to_int(low) >> 31);
  uint high = index_words(c) == 2u ? WORD(c, indices, word + 1u) : sign_bits;
  uint position = low + (extent & sign_bits);
  if (high == sign_bits && position < extent) return position;
  report_bad_index(c, make_uint2(low, high), extent);
  return to_int(high) < 0 ? 0u : extent - 1u;
}

// Modulo 2^32.
uint place_of(Context c, uint number) {
  uint place = first_place(c) + locate(c, walk_axes(c), number);
  uint at = indices_offset(c) + first_index(c) + locate(c, index_axes(c), number);
  for (uint k = 0u; k < depth(c); ++k) {
    // The first parameters are an extent and a stride for each index.
    place += position_at(c, at, TABLE_WORD(c, 2u * k)) * TABLE_WORD(c, 2u * k + 1u);
    at += index_step(c);
  }
  return place;
}
