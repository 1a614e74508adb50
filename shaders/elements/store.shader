// Template: writes buffer ${name}, whose elements have ${bytes} bytes, in packets of ${lanes}.
// A packet has 4, 8, 16 or 32 bytes. An index counts elements from the start of the binding. No
// function changes a byte outside the elements that it is given.
#include "elements/axes.shader"
#include "elements/packet.shader"

// `is_owner` says that no other invocation writes to the word, which spares the atomics.
void store_bits_${name}(Context c, uint word, uint bits, uint mask, bool is_owner) {
  if (mask == 0xffffffffu) {
    WORD(c, ${name}, word) = bits;
  } else if (is_owner) {
    WORD(c, ${name}, word) = (WORD(c, ${name}, word) & ~mask) | bits;
  } else {
    ATOMIC_AND(c, ${name}, word, ~mask);
    ATOMIC_OR(c, ${name}, word, bits);
  }
}

void store_${name}(Context c, uint index, uint2 element, bool is_owner) {
  uint word = word_of(index, ${bytes}u);
#if ${bytes} < 4
  uint shift = shift_of(index, ${bytes}u);
  store_bits_${name}(c, word, element.x << shift, element_mask(${bytes}u) << shift, is_owner);
#else
  WORD(c, ${name}, word) = element.x;
#endif
#if ${bytes} == 8
  WORD(c, ${name}, word + 1u) = element.y;
#endif
}

// The first `count` of four words: 1, 2 or all. One 128-bit access where they are aligned.
void store_words_${name}(Context c, uint word, uint4 words, uint count) {
  if (count == 4u && (word & 3u) == 0u) {
    QUAD(c, ${name}, word >> 2u) = words;
    return;
  }
  for (uint k = 0u; k < count; ++k) WORD(c, ${name}, word + k) = component(words, k);
}

// A packet of consecutive elements, at any index. Atomics serve the words that it only part fills.
void store_run_${name}(Context c, uint index, Packet packet) {
  uint word = word_of(index, ${bytes}u);
  uint count = word_of(${lanes}u, ${bytes}u);
#if ${bytes} < 4
  uint shift = shift_of(index, ${bytes}u);
  if (shift != 0u) {
    uint carry = 0u;
    for (uint k = 0u; k <= count; ++k) {
      uint bits = k < count ? component(packet.low, k) : 0u;
      uint mask = k == 0u ? ~0u << shift : k == count ? ~(~0u << shift) : ~0u;
      store_bits_${name}(c, word + k, carry | (bits << shift), mask, false);
      carry = bits >> (32u - shift);
    }
    return;
  }
#endif
  store_words_${name}(c, word, packet.low, min(count, 4u));
#if ${lanes} * ${bytes} == 32
  store_words_${name}(c, word + 4u, packet.high, 4u);
#endif
}

// Stores the packet from element number `first` of a view that has `count`. Lanes outside the view,
// past its end or before its start, are dropped. The packets of a dispatch must not overlap.
void store_packet_${name}(Context c, Axes axes, uint first, uint count, Packet packet) {
  uint offset = ${name}_offset(c);
  if (axes.stride == 1u && in_one_row(axes, first, ${lanes}u, count)) {
    store_run_${name}(c, offset + locate(c, axes, first), packet);
    return;
  }
  bool is_contiguous = axes.stride == 1u && axes.row_jump == 0u;
  bool is_owner = is_contiguous && shift_of(offset + first, ${bytes}u) == 0u;
  uint end = min(count - first, ${lanes}u);
  for (uint lane = first < count ? 0u : 0u - first; lane < end; ++lane) {
    uint index = offset + locate(c, axes, first + lane);
    store_${name}(c, index, lane_of(packet, lane, ${bytes}u), is_owner);
  }
}
