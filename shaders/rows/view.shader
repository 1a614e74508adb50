// Template: finds and reads the lines of view ${name}, whose elements have ${bytes} bytes. RowView,
// in rows/row_work.hpp, makes the parameters.
#include "elements/load.shader" name=${name} bytes=${bytes} lanes=4
#include "rows/items.shader"

Line line_in_${name}(Context c, Item item) {
  Line found;
  found.row = ${name}_first_row(c) + item.row;
  found.start = ${name}_offset(c) + locate(c, ${name}_rows(c), found.row);
  found.has_even_rows = lie_evenly(${name}_rows(c), found.row, item.rows);
  return found;
}

Lanes lanes_in_${name}(Context c, Line of, uint term, uint count) {
  Axes terms = ${name}_terms(c);
  uint number = ${name}_first_term(c) + term;
  Lanes lanes;
  if (is_one_axis(terms)) {
    lanes.first = of.start + number * terms.stride;
  } else {
    lanes.first = of.start + locate(c, terms, number);
  }
  lanes.stride = is_across(c) != 0u ? ${name}_rows(c).stride : terms.stride;
  lanes.are_even = is_across(c) != 0u ? of.has_even_rows : lie_evenly(terms, number, count);
  return lanes;
}

// The index of lane k of the packet at `term`.
uint index_in_${name}(Context c, Line of, Lanes lanes, uint term, uint k) {
  if (lanes.are_even) return lanes.first + k * lanes.stride;
  uint row = of.row + (is_across(c) != 0u ? k : 0u);
  uint number = ${name}_first_term(c) + term + (is_across(c) != 0u ? 0u : k);
  return ${name}_offset(c) + locate(c, ${name}_rows(c), row) + locate(c, ${name}_terms(c), number);
}

// The lanes from `count` on may hold anything.
Packet read_${name}(Context c, Line of, uint term, uint count) {
  Lanes lanes = lanes_in_${name}(c, of, term, count);
  if (lanes.are_even && lanes.stride == 1u && count == 4u) return load_run_${name}(c, lanes.first);
  if (lanes.are_even && lanes.stride == 0u) {
    return in_every_lane(load_${name}(c, lanes.first), ${bytes}u);
  }
  Packet packet = empty_packet();
  for (uint k = 0u; k < count; ++k) {
    uint2 element = load_${name}(c, index_in_${name}(c, of, lanes, term, k));
    packet = with_lane(packet, k, element, ${bytes}u);
  }
  return packet;
}
