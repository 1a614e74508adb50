// Template: evaluates a fused map, with ${bytes}-byte results, in packets of ${lanes}.
// FOR_EACH_INPUT lists the names of its buffers, and FOR_EACH_ARGUMENT the name and element size of
// each argument of evaluate(): one of those buffers, or `product`.
#include "elements/packet.shader"
#define MAPPED_LANES ${lanes}u

#define READ_INPUT(name) Packet packet_##name = read_mapped_##name(c, first, end, column);
#define ARGUMENT_LANE(name, bytes) , lane_of(packet_##name, lane, bytes)

// The results from element number `first`. No input is read from number `end` on. Only
// AlignedRows have a `column`.
Packet mapped(Context c, uint first, uint end, uint column, Packet packet_product) {
  FOR_EACH_INPUT(READ_INPUT)
  Packet packet = empty_packet();
  for (uint lane = 0u; lane < MAPPED_LANES; ++lane) {
    packet = with_lane(packet, lane, evaluate(c FOR_EACH_ARGUMENT(ARGUMENT_LANE)), ${bytes}u);
  }
  return packet;
}
