// Template: stands in for elements/load.shader where ${name} is no buffer but the result of a fused
// map, of ${bytes}-byte elements. An index is an element's number. Follows mapped.shader.
#define READ_ARGUMENT(name, bytes) , read_one_##name(c, index)

uint2 load_${name}(Context c, uint index) { return evaluate(c FOR_EACH_ARGUMENT(READ_ARGUMENT)); }

// A packet of ${lanes}. The map's own packets are shorter where an input is wider than its result.
Packet load_run_${name}(Context c, uint index) {
#if ${lanes} <= 4
  return mapped(c, index, mapped_count(c), 0u, empty_packet());
#else
  Packet packet = empty_packet();
  for (uint first = 0u; first < ${lanes}u; first += MAPPED_LANES) {
    Packet part = mapped(c, index + first, mapped_count(c), 0u, empty_packet());
    for (uint k = 0u; k < word_of(MAPPED_LANES, ${bytes}u); ++k) {
      packet.low |= only_component(word_of(first, ${bytes}u) + k, component(part.low, k));
    }
  }
  return packet;
#endif
}
