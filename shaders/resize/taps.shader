// An invocation makes four neighbours of an output row, which is [columns, lanes]. For each of an
// axis's taps, the table has a line of every output's input index, and then a line of their weights.
#define kNoTap 0xffffffffu

STRUCT(Outputs) {
  uint index;  // In the result.
  uint count;  // From there to the end of the row.
  uint y;
  uint4 x;
  uint4 origin;  // In the source, of the elements' lanes at row 0 and column 0.
};

Outputs outputs_of(Context c, uint invocation) {
  uint row = quotient(invocation, fours_divisor(c));
  uint first = (invocation - row * fours(c)) * 4u;
  uint plane = quotient(row, rows_divisor(c));
  Outputs outputs;
  outputs.index = result_offset(c) + locate(c, result_rows(c), row) + first;
  outputs.count = row_length(c) - first;
  outputs.y = row - plane * rows(c);
  // Past the end of the row, the last element repeats.
  uint4 element = min(four_from(first), four_times(row_length(c) - 1u));
  outputs.x = four_quotients(element, lanes_divisor(c));
  uint4 lane = element - outputs.x * lanes(c);
  Axes axes = lane_axes(c);
  outputs.origin = make_uint4(locate(c, axes, lane.x), locate(c, axes, lane.y),
                              locate(c, axes, lane.z), locate(c, axes, lane.w)) +
                   (source_offset(c) + locate(c, planes(c), plane) - skipped(c));
  return outputs;
}

uint row_entry(Context c, uint line, uint y) {
  return WORD(c, table, table_offset(c) + row_table(c) + line * row_pitch(c) + y);
}

uint4 column_entries(Context c, uint line, uint4 x) {
  uint start = table_offset(c) + column_table(c) + line * column_pitch(c);
  if (x.x == x.w) return four_times(WORD(c, table, start + x.x));
  if (lanes(c) == 1u) return QUAD(c, table, (start + x.x) >> 2u);
  return make_uint4(WORD(c, table, start + x.x), WORD(c, table, start + x.y),
                    WORD(c, table, start + x.z), WORD(c, table, start + x.w));
}

uint4 mask_of_taps(uint4 column) { return mask_below(column, four_times(kNoTap)); }

// An element wider than a word is lanes of words, so this repeats as the elements do.
uint4 outside_bits(Context c) {
  return make_uint4(outside_low(c).x, outside_low(c).y, outside_high(c).x, outside_high(c).y);
}
