// Template: writes what load_aligned.shader would read. No word is shared with another invocation.
#include "elements/packet.shader"

INLINED void store_aligned_${name}(Context c, uint index, Packet packet) {
  uint at = index / ${lanes}u;
#if ${lanes} * ${bytes} == 4
  VECTOR(c, ${name}, at) = packet.low.x;
#elif ${lanes} * ${bytes} == 8
  VECTOR(c, ${name}, at) = packet.low.xy;
#elif ${lanes} * ${bytes} == 16
  VECTOR(c, ${name}, at) = packet.low;
#else
  VECTOR(c, ${name}, 2u * at) = packet.low;
  VECTOR(c, ${name}, 2u * at + 1u) = packet.high;
#endif
}
