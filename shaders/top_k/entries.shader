// Template: an entry is an element's key and its index, in ${words} words. As a uint4 it is the
// key's low word, the inverted index, and the key's high word. So the greater of two entries comes
// first, no two of a row are equal, and all are above zero.
//
// A row's entries lie in sorted runs, one after another. In the last pass there is one run, and
// `sorted` is the output, which takes the indices alone.
#include "elements/axes.shader"
#include "elements/store.shader" name=sorted bytes=8 lanes=4

// On words, since && and || would branch.
bool precedes(uint4 a, uint4 b) {
  uint wins = a.y > b.y ? 1u : 0u;
  wins = (a.x > b.x ? 1u : 0u) | (a.x == b.x ? wins : 0u);
#if ${words} == 4
  wins = (a.z > b.z ? 1u : 0u) | (a.z == b.z ? wins : 0u);
#endif
  return wins != 0u;
}

uint start_in_sorted(Context c, uint row) {
  return sorted_offset(c) + locate(c, sorted_rows(c), sorted_first_row(c) + row);
}

void write_entry(Context c, uint row_start, uint position, uint4 entry) {
  uint index = row_start + position * sorted_terms(c).stride;
  if (${words} == 4 && is_last_pass(c) == 0u) {
    QUAD(c, sorted, index) = entry;
  } else {
    store_sorted(c, index, is_last_pass(c) != 0u ? make_uint2(~entry.y, 0u) : entry.xy, true);
  }
}
