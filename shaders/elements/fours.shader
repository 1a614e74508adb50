// Template: four elements at a time, as the components of a vector. It reads buffer `source`, whose
// elements have ${source_bytes} bytes, up to 4, and writes `result`, whose have ${result_bytes}.
// A mask has all bits set, or none, in each component.
#include "elements/load.shader" name=source bytes=${source_bytes} lanes=4
#include "elements/store.shader" name=result bytes=${result_bytes} lanes=4

uint4 mask_below(uint4 a, uint4 b) {
  return make_uint4(a.x < b.x ? ~0u : 0u, a.y < b.y ? ~0u : 0u, a.z < b.z ? ~0u : 0u,
                    a.w < b.w ? ~0u : 0u);
}

uint4 chosen(uint4 mask, uint4 yes, uint4 no) { return (yes & mask) | (no & ~mask); }

uint4 four_from(uint first) { return make_uint4(first, first + 1u, first + 2u, first + 3u); }

uint4 four_quotients(uint4 n, uint2 divisor) {
  return make_uint4(quotient(n.x, divisor), quotient(n.y, divisor), quotient(n.z, divisor),
                    quotient(n.w, divisor));
}

// The bits of the elements that are wanted; the other components may hold anything. Neighbours take
// one access.
uint4 load_four(Context c, uint4 index, uint4 wanted) {
  uint4 misses = (index ^ four_from(index.x)) | ~wanted;
  if ((misses.x | misses.y | misses.z | misses.w) == 0u) {
    Packet packet = load_run_source(c, index.x);
    return make_uint4(lane_of(packet, 0u, ${source_bytes}u).x, lane_of(packet, 1u, ${source_bytes}u).x,
                      lane_of(packet, 2u, ${source_bytes}u).x, lane_of(packet, 3u, ${source_bytes}u).x);
  }
  uint4 at = chosen(wanted, index, four_times(source_offset(c)));
  return make_uint4(load_source(c, at.x).x, load_source(c, at.y).x, load_source(c, at.z).x,
                    load_source(c, at.w).x);
}

// Stores up to `count` neighbours, given by their low and high words.
void store_four(Context c, uint index, uint4 low, uint4 high, uint count) {
  if (count >= 4u) {
    Packet packet = with_lane(empty_packet(), 0u, make_uint2(low.x, high.x), ${result_bytes}u);
    packet = with_lane(packet, 1u, make_uint2(low.y, high.y), ${result_bytes}u);
    packet = with_lane(packet, 2u, make_uint2(low.z, high.z), ${result_bytes}u);
    packet = with_lane(packet, 3u, make_uint2(low.w, high.w), ${result_bytes}u);
    store_run_result(c, index, packet);
    return;
  }
  for (uint k = 0u; k < count; ++k) {
    store_result(c, index + k, make_uint2(component(low, k), component(high, k)), false);
  }
}
