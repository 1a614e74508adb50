// Template: result = evaluate(inputs), with ${bytes}-byte results. Each invocation makes one packet
// of ${lanes} elements that are consecutive in row-major order, so it owns whole words of a
// contiguous result. FOR_EACH_INPUT lists the name and element size of each input.
#include "elements/store.shader" name=result bytes=${bytes} lanes=${lanes}

#define READ_INPUT(name, bytes) Packet packet_##name = read_##name(c, first, count);
#define INPUT_LANE(name, bytes) , lane_of(packet_##name, lane, bytes)

void run(Context c, uint invocation) {
  // Packets start `skew` elements before the view, which aligns them in the result.
  uint count = count(c);
  if (invocation * ${lanes}u >= count + skew(c)) return;
  uint first = invocation * ${lanes}u - skew(c);

  FOR_EACH_INPUT(READ_INPUT)
  Packet packet = empty_packet();
  for (uint lane = 0u; lane < ${lanes}u; ++lane) {
    packet = with_lane(packet, lane, evaluate(c FOR_EACH_INPUT(INPUT_LANE)), ${bytes}u);
  }
  store_packet_result(c, result_axes(c), first, count, packet);
}
