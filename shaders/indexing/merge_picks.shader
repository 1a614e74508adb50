// One round of a stable sort by key: merges each `ways` sorted runs of entries into one. An entry
// finds its new position by counting, in each of the other runs, those that go before it.
#include "indexing/entries.shader"

// How many entries in [begin, end) have a key below `bound`.
uint count_below(Context c, uint begin, uint end, uint bound) {
  uint low = begin;
  uint high = end;
  while (low < high) {
    uint middle = (low + high) >> 1u;
    if (key_at(c, from_list(c), middle) < bound) {
      low = middle + 1u;
    } else {
      high = middle;
    }
  }
  return low - begin;
}

void run(Context c, uint invocation) {
  if (invocation >= count(c)) return;
  uint position = first(c) + invocation;
  uint2 entry = entry_at(c, from_list(c), position);
  uint own_run = position & (0u - run_length(c));
  uint group = position & (0u - run_length(c) * ways(c));
  uint group_end = min(group + run_length(c) * ways(c), total(c));

  uint sorted = group + (position - own_run);
  for (uint begin = group; begin < group_end; begin += run_length(c)) {
    uint bound = begin < own_run ? entry.x + 1u : entry.x;
    uint end = min(begin + run_length(c), group_end);
    if (begin != own_run) sorted += count_below(c, begin, end, bound);
  }
  set_entry(c, to_list(c), sorted, entry);
}
