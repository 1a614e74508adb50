// Template: map.shader where every operand is as dense_input.shader needs it.
#include "elements/store_aligned.shader" name=result bytes=${bytes} lanes=${lanes}

#define READ_INPUT(name, bytes) Packet packet_##name = read_##name(c, invocation);
#define INPUT_LANE(name, bytes) , lane_of(packet_##name, lane, bytes)
#define RESULT(name) uint2 name = evaluate(c FOR_EACH_INPUT(INPUT_LANE)); ++lane;

INLINED void run(Context c, uint invocation) {
  if (invocation * ${lanes}u >= count(c)) return;
  FOR_EACH_INPUT(READ_INPUT)
  Packet packet = empty_packet();
  for (uint lane = 0u; lane < ${lanes}u;) {
    RESULT(first) RESULT(second) RESULT(third) RESULT(fourth)
#if ${bytes} == 4
    packet.low = make_uint4(first.x, second.x, third.x, fourth.x);
#else
    packet = with_lane(packet, lane - 4u, first, ${bytes}u);
    packet = with_lane(packet, lane - 3u, second, ${bytes}u);
    packet = with_lane(packet, lane - 2u, third, ${bytes}u);
    packet = with_lane(packet, lane - 1u, fourth, ${bytes}u);
#endif
  }
  store_aligned_result(c, result_offset(c) + invocation * ${lanes}u, packet);
}
