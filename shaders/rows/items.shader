// An item is one chunk of a line, and a team of neighbouring invocations works on each. A line is
// one row, whose packets hold four consecutive terms; or, if is_across, up to four rows, whose
// packets hold one term of each. Numbers count from the start of the dispatch's part.
#include "elements/axes.shader"
#include "elements/packet.shader"

STRUCT(Item) {
  bool exists;  // An item past the last has no terms.
  uint row;
  uint rows;
  uint chunk;
  uint begin;  // Its terms.
  uint end;
  uint member;  // This invocation's number in the team.
};

Item item_of(Context c, uint invocation) {
  uint number = invocation >> team_shift(c);
  uint chunk = quotient(number, line_divisor(c));
  uint line_rows = is_across(c) != 0u ? 4u : 1u;
  Item item;
  item.exists = chunk < chunk_count(c);
  item.row = (number - chunk * line_count(c)) * line_rows;
  item.rows = min(line_rows, row_count(c) - item.row);
  item.chunk = item.exists ? chunk : 0u;
  item.begin = item.chunk * chunk_length(c);
  item.end = item.exists ? min(item.begin + chunk_length(c), term_count(c)) : 0u;
  item.member = invocation & ((1u << team_shift(c)) - 1u);
  return item;
}

uint terms_per_packet(Context c) { return is_across(c) != 0u ? 1u : 4u; }

// How many lanes of the packet at `term` hold elements.
uint lanes_at(Context c, Item item, uint term) {
  return is_across(c) != 0u ? item.rows : min(item.end - term, 4u);
}

// Loops over the first term of each packet that is this invocation's.
#define FOR_EACH_PACKET(c, item, term)                                              \
  for (uint term = item.begin + item.member * terms_per_packet(c); term < item.end; \
       term += terms_per_packet(c) << team_shift(c))

// What is worked out once about where a line lies in a view.
STRUCT(Line) {
  uint row;
  uint start;
  bool has_even_rows;
};

// Where the lanes of a packet lie: `stride` apart from `first`, if they lie evenly.
STRUCT(Lanes) {
  uint first;
  uint stride;
  bool are_even;
};

bool is_one_axis(Axes axes) { return axes.row_jump == 0u && axes.outer_begin == axes.outer_end; }

// Whether `count` elements from number `first` lie along the innermost axis.
bool lie_evenly(Axes axes, uint first, uint count) {
  return is_one_axis(axes) ||
         quotient(first, axes.row_length) == quotient(first + count - 1u, axes.row_length);
}
