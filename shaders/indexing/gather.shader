// Template: each invocation gathers 128 bits of the result, which are ${lanes} elements of ${bytes}
// bytes. It leaves out those that lie outside this dispatch's slab of the source.
#include "indexing/move.shader" bytes=${bytes} lanes=${lanes}
#include "indexing/places.shader"

// Whether a view steps by `stride` through a whole run from element number `first`.
bool is_one_run(Context c, Axes axes, uint stride, uint first) {
  return axes.stride == stride && in_one_row(axes, first, ${lanes}u, count(c));
}

void run(Context c, uint invocation) {
  // Runs start `skew` elements before the view, which aligns them in the result.
  if (invocation * ${lanes}u >= count(c) + skew(c)) return;
  uint first = invocation * ${lanes}u - skew(c);
  Axes written = result_axes(c);
  uint to = result_offset(c) + locate(c, written, first);
  bool fills_run = is_one_run(c, written, 1u, first);

  if (fills_run && is_one_run(c, walk_axes(c), 1u, first) &&
      is_one_run(c, index_axes(c), 0u, first)) {
    uint place = place_of(c, first);
    bool starts_inside = place < slab_size(c);
    bool ends_inside = place + ${lanes}u - 1u < slab_size(c);
    if (starts_inside && ends_inside) move_run(c, source_offset(c) + place, to);
    if (starts_inside == ends_inside && slab_size(c) >= ${lanes}u) return;
  }

  bool stores_once = ${lanes} > 1 && fills_run && is_whole_table(c) != 0u;
  Packet packet = empty_packet();
  uint end = min(count(c) - first, ${lanes}u);
  for (uint lane = first < count(c) ? 0u : 0u - first; lane < end; ++lane) {
    uint place = place_of(c, first + lane);
    uint from = source_offset(c) + place;
    if (stores_once) {
      packet = with_lane(packet, lane, load_source(c, from), ${bytes}u);
    } else if (place < slab_size(c)) {
      move_element(c, from, result_offset(c) + locate(c, written, first + lane));
    }
  }
  if (stores_once) write_run(c, to, packet);
}
