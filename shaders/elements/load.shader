// Template: reads buffer ${name}, whose elements have ${bytes} bytes, in packets of ${lanes}.
// A packet has 4, 8, 16 or 32 bytes. An index counts elements from the start of the binding.
#include "elements/packet.shader"

uint2 load_${name}(Context c, uint index) {
  uint word = word_of(index, ${bytes}u);
#if ${bytes} == 8
  return make_uint2(WORD(c, ${name}, word), WORD(c, ${name}, word + 1u));
#else
  uint bits = WORD(c, ${name}, word) >> shift_of(index, ${bytes}u);
  return make_uint2(bits & element_mask(${bytes}u), 0u);
#endif
}

// The first `count` of four words: 1, 2 or all. One 128-bit access where they are aligned.
uint4 load_words_${name}(Context c, uint word, uint count) {
  if (count == 4u && (word & 3u) == 0u) return QUAD(c, ${name}, word >> 2u);
  uint4 words = only_component(0u, WORD(c, ${name}, word));
  if (count > 1u) words.y = WORD(c, ${name}, word + 1u);
  if (count > 2u) words.zw = make_uint2(WORD(c, ${name}, word + 2u), WORD(c, ${name}, word + 3u));
  return words;
}

// A packet of consecutive elements, from any index.
Packet load_run_${name}(Context c, uint index) {
  uint word = word_of(index, ${bytes}u);
  uint count = word_of(${lanes}u, ${bytes}u);
  Packet packet = make_packet(load_words_${name}(c, word, min(count, 4u)), four_times(0u));
#if ${lanes} * ${bytes} == 32
  packet.high = load_words_${name}(c, word + 4u, 4u);
#elif ${bytes} < 4
  uint shift = shift_of(index, ${bytes}u);
  if (shift != 0u) {
    uint4 next = make_uint4(packet.low.y, packet.low.z, packet.low.w, 0u) |
                 only_component(count - 1u, WORD(c, ${name}, word + count));
    packet.low = (packet.low >> shift) | (next << (32u - shift));
  }
#endif
  return packet;
}
