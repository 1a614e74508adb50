// An element is its bits, zero-extended to a uint2, low word first. A packet is up to 32 bytes of
// elements, packed as in memory. `bytes` is the size of one element, and always a constant.

STRUCT(Packet) {
  uint4 low;
  uint4 high;  // Only four 8-byte elements reach it.
};

Packet make_packet(uint4 low, uint4 high) {
  Packet packet;
  packet.low = low;
  packet.high = high;
  return packet;
}

uint4 four_times(uint word) { return make_uint4(word, word, word, word); }

Packet empty_packet() { return make_packet(four_times(0u), four_times(0u)); }

// Selects, because indexing by a variable would move the vector from registers to memory.
uint component(uint4 v, uint k) { return k < 2u ? (k == 0u ? v.x : v.y) : (k == 2u ? v.z : v.w); }

// A vector with `word` as component k, and zeros.
uint4 only_component(uint k, uint word) {
  return make_uint4(k == 0u ? word : 0u, k == 1u ? word : 0u, k == 2u ? word : 0u,
                    k == 3u ? word : 0u);
}

uint element_mask(uint bytes) { return bytes == 1u ? 0xffu : bytes == 2u ? 0xffffu : 0xffffffffu; }

// Where element `index` of a buffer or packet starts: the word, and the bit within that.
uint word_of(uint index, uint bytes) { return (index * bytes) >> 2u; }
uint shift_of(uint index, uint bytes) { return ((index * bytes) & 3u) * 8u; }

uint2 lane_of(Packet packet, uint lane, uint bytes) {
  if (bytes == 8u) {
    uint4 two = lane < 2u ? packet.low : packet.high;
    return (lane & 1u) == 0u ? two.xy : two.zw;
  }
  uint word = component(packet.low, word_of(lane, bytes));
  return make_uint2((word >> shift_of(lane, bytes)) & element_mask(bytes), 0u);
}

// Fills in a lane that is still zero.
Packet with_lane(Packet packet, uint lane, uint2 element, uint bytes) {
  uint word = word_of(lane, bytes);
  packet.low |= only_component(word, element.x << shift_of(lane, bytes));
  if (bytes == 8u) {
    packet.low |= only_component(word + 1u, element.y);
    packet.high |= only_component(word - 4u, element.x) | only_component(word - 3u, element.y);
  }
  return packet;
}

Packet in_every_lane(uint2 element, uint bytes) {
  uint4 words = bytes == 8u ? element.xyxy
                            : four_times(element.x * (0xffffffffu / element_mask(bytes)));
  return make_packet(words, words);
}
