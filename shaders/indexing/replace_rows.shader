// Template: the last pick of each key copies its row. An invocation copies 128 bits of it, which
// are ${lanes} elements of ${bytes} bytes.
#include "indexing/move.shader" bytes=${bytes} lanes=${lanes}
#include "indexing/rows.shader"

bool is_last_of_its_key(Context c, uint position, uint2 entry) {
  if (winners(c) != 0u) return WORD(c, work, winners(c) + entry.x) == entry.y;
  return position + 1u == total(c) || key_at(c, list(c), position + 1u) != entry.x;
}

bool is_one_run(Context c, Axes axes, uint column) {
  return axes.stride == 1u && in_one_row(axes, column, ${lanes}u, row_length(c));
}

void run(Context c, uint invocation) {
  uint row = quotient(invocation, row_divisor(c));
  if (row >= count(c)) return;
  uint position = first(c) + row;
  uint2 entry = entry_at(c, list(c), position);
  if (!is_last_of_its_key(c, position, entry)) return;

  uint updates = first_update(c, entry.y);
  uint targets = first_target(c, entry.x);
  uint column = (invocation - row * row_parts(c)) * ${lanes}u;
  uint place = targets + locate(c, target_axes(c), column);
  if (is_one_run(c, target_axes(c), column) && is_one_run(c, update_axes(c), column) &&
      place < slab_size(c) && place + ${lanes}u <= slab_size(c)) {
    move_run(c, updates + locate(c, update_axes(c), column), result_offset(c) + place);
    return;
  }
  for (uint end = min(column + ${lanes}u, row_length(c)); column < end; ++column) {
    place = targets + locate(c, target_axes(c), column);
    if (place >= slab_size(c)) continue;
    move_element(c, updates + locate(c, update_axes(c), column), result_offset(c) + place);
  }
}
