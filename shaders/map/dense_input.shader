// Template: whole packets of ${lanes} elements, of ${bytes} bytes, in buffer ${name}. Its view is
// contiguous and starts at a whole packet, so no access needs a branch.
#include "elements/packet.shader"

// In packets.
uint place_in_${name}(Context c, uint number) { return ${name}_offset(c) / ${lanes}u + number; }

Packet read_${name}(Context c, uint number) {
  uint at = place_in_${name}(c, number);
  Packet packet = empty_packet();
#if ${lanes} * ${bytes} == 4
  packet.low.x = WORD(c, ${name}, at);
#elif ${lanes} * ${bytes} == 8
  packet.low.xy = make_uint2(WORD(c, ${name}, 2u * at), WORD(c, ${name}, 2u * at + 1u));
#elif ${lanes} * ${bytes} == 16
  packet.low = QUAD(c, ${name}, at);
#else
  packet = make_packet(QUAD(c, ${name}, 2u * at), QUAD(c, ${name}, 2u * at + 1u));
#endif
  return packet;
}

void write_${name}(Context c, uint number, Packet packet) {
  uint at = place_in_${name}(c, number);
#if ${lanes} * ${bytes} == 4
  WORD(c, ${name}, at) = packet.low.x;
#elif ${lanes} * ${bytes} == 8
  WORD(c, ${name}, 2u * at) = packet.low.x;
  WORD(c, ${name}, 2u * at + 1u) = packet.low.y;
#elif ${lanes} * ${bytes} == 16
  QUAD(c, ${name}, at) = packet.low;
#else
  QUAD(c, ${name}, 2u * at) = packet.low;
  QUAD(c, ${name}, 2u * at + 1u) = packet.high;
#endif
}
