// Template: merges each group of runs into one run, after top_k/entries.shader. An invocation takes
// one entry, of ${words} words. Its place is the number of the group's entries that precede it,
// which a binary search finds in each run. Positions count from the start of the part's first group.

uint4 read_entry(Context c, uint index) {
#if ${words} == 4
  return QUAD(c, runs, index);
#else
  return make_uint4(WORD(c, runs, 2u * index), WORD(c, runs, 2u * index + 1u), 0u, 0u);
#endif
}

uint count_preceding(Context c, uint4 entry, uint start, uint count) {
  uint low = 0u;
  uint high = count;
  while (low < high) {
    uint middle = (low + high) >> 1u;
    bool is_before = precedes(read_entry(c, start + middle), entry);
    low = is_before ? middle + 1u : low;
    high = is_before ? high : middle;
  }
  return low;
}

void run(Context c, uint invocation) {
  uint row = quotient(invocation, entry_divisor(c));
  if (row >= row_count(c)) return;
  uint position = first_entry(c) + invocation - row * entry_count(c);
  uint row_start = runs_offset(c) + row * runs_pitch(c);
  uint4 entry = read_entry(c, row_start + position);

  uint group_number = quotient(position, group_divisor(c));
  uint group_begin = group_number * group_length(c);
  uint group_end = min(group_begin + group_length(c), bound_entries(c));
  uint own_begin = quotient(position, run_divisor(c)) * run_length(c);
  uint place = position - own_begin;
  for (uint begin = group_begin; begin < group_end && place < merged_length(c);
       begin += run_length(c)) {
    if (begin == own_begin) continue;
    uint count = min(min(run_length(c), group_end - begin), merged_length(c) - place);
    place += count_preceding(c, entry, row_start + begin, count);
  }
  if (place >= merged_length(c)) return;
  write_entry(c, start_in_sorted(c, row), group_number * merged_length(c) + place, entry);
}
