// Template: running totals of ${bytes}-byte elements in ${total_bytes}-byte totals. They are floats
// of ${type} if ${is_float}, and else integers, which wrap. One invocation takes each item. If
// only_totals, it writes the item's sum to `carries`. Otherwise it writes the running totals to `y`,
// from the item's carry if has_carries.
#include "elements/floats.shader"
#include "elements/int64.shader"
#include "rows/store.shader" name=carries bytes=${total_bytes}
#include "rows/store.shader" name=y bytes=${bytes}
#include "rows/view.shader" name=x bytes=${bytes}

#if ${is_float}
uint2 total_of(uint2 element) { return make_uint2(float_bits(from_${type}(element.x)), 0u); }
uint2 element_of(Context c, uint2 total) { return make_uint2(to_${type}(c, bits_float(total.x)), 0u); }
uint2 plus(uint2 a, uint2 b) {
  precise float sum = bits_float(a.x) + bits_float(b.x);
  return make_uint2(float_bits(sum), 0u);
}
#else
uint2 total_of(uint2 element) { return element; }
uint2 element_of(Context c, uint2 total) { return make_uint2(total.x & element_mask(${bytes}u), total.y); }
uint2 plus(uint2 a, uint2 b) { return ${bytes} == 8 ? add_64(a, b) : make_uint2(a.x + b.x, 0u); }
#endif

// Each lane's carry. In a line of one row they are all the same.
Packet read_starts(Context c, Item item) {
  if (has_carries(c) == 0u) return empty_packet();
  Packet starts = read_carries(c, line_in_carries(c, item), item.chunk, item.rows);
  if (is_across(c) != 0u) return starts;
  return in_every_lane(lane_of(starts, 0u, ${total_bytes}u), ${total_bytes}u);
}

void run(Context c, uint invocation) {
  Item item = item_of(c, invocation);
  if (!item.exists) return;
  Line terms_line = line_in_x(c, item);
  Line results_line = line_in_y(c, item);
  Packet starts = read_starts(c, item);

  // The carry is added last, so that the sums within the chunk round at their own size.
  uint2 sums[4];
  for (uint k = 0u; k < 4u; ++k) sums[k] = make_uint2(0u, 0u);
  FOR_EACH_PACKET(c, item, term) {
    uint count = lanes_at(c, item, term);
    Packet terms = read_x(c, terms_line, term, count);
    Packet results = empty_packet();
    for (uint k = 0u; k < 4u; ++k) {
      uint2 before = is_across(c) != 0u ? sums[k] : sums[(k + 3u) & 3u];
      sums[k] = k < count ? plus(before, total_of(lane_of(terms, k, ${bytes}u))) : before;
      uint2 total = plus(lane_of(starts, k, ${total_bytes}u), is_exclusive(c) != 0u ? before : sums[k]);
      results = with_lane(results, k, element_of(c, total), ${bytes}u);
    }
    if (only_totals(c) == 0u) write_y(c, results_line, term, count, results);
  }
  if (only_totals(c) == 0u) return;

  Packet totals = empty_packet();
  for (uint k = 0u; k < 4u; ++k) {
    totals = with_lane(totals, k, is_across(c) != 0u ? sums[k] : sums[3], ${total_bytes}u);
  }
  write_carries(c, line_in_carries(c, item), item.chunk, item.rows, totals);
}
