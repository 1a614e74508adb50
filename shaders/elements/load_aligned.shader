// Template: reads ${lanes} elements of buffer ${name}, of ${bytes} bytes, from an index that is a
// multiple of that. So no access needs a branch. The host calls Shader::access_in_vectors().
#include "elements/packet.shader"

INLINED Packet load_aligned_${name}(Context c, uint index) {
  uint at = index / ${lanes}u;
  Packet packet = empty_packet();
#if ${lanes} * ${bytes} == 4
  packet.low.x = VECTOR(c, ${name}, at);
#elif ${lanes} * ${bytes} == 8
  packet.low.xy = VECTOR(c, ${name}, at);
#elif ${lanes} * ${bytes} == 16
  packet.low = VECTOR(c, ${name}, at);
#else
  packet = make_packet(VECTOR(c, ${name}, 2u * at), VECTOR(c, ${name}, 2u * at + 1u));
#endif
  return packet;
}
