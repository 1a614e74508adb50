// Finding a segment's entries, and an entry's segment.
#include "segments/index_vector.shader" name=offsets

// Their beginning and end.
uint2 entries_of(Context c, uint segment) {
  uint begin = offsets_at(c, segment, entry_count(c));
  return make_uint2(begin, max(begin, offsets_at(c, segment + 1u, entry_count(c))));
}

// The last segment that starts at or before `entry`, or else the first.
uint segment_holding(Context c, uint entry) {
  uint low = 1u;
  uint high = segment_count(c);
  while (low < high) {
    uint middle = low + ((high - low) >> 1u);
    bool starts_before = offsets_at(c, middle, entry_count(c)) <= entry;
    low = starts_before ? middle + 1u : low;
    high = starts_before ? high : middle;
  }
  return low - 1u;
}
