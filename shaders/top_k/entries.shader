// Template: an entry is an element's key and its index, in ${words} words. As a uint4 it is the
// key's low word, the inverted index, and the key's high word. So the greater of two entries comes
// first, no two of a row are equal, and all are above zero.
//
// A row's entries lie in sorted runs, one after another. In the last pass there is one run, and
// `sorted` is the output, which takes the indices alone.
#include "elements/axes.shader"
#include "elements/store.shader" name=sorted bytes=8 lanes=4

bool precedes(uint4 a, uint4 b) {
  bool by_low_words = a.x != b.x ? a.x > b.x : a.y > b.y;
  return ${words} == 4 && a.z != b.z ? a.z > b.z : by_low_words;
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
