// Template: store_states() for a rule whose result_of(c, state) has ${bytes} bytes.
#include "elements/store.shader" name=result bytes=${bytes} lanes=4

void store_states(Context c, uint first, uint4 states[4]) {
  Packet results = empty_packet();
  for (uint k = 0u; k < 4u; ++k) {
    results = with_lane(results, k, result_of(c, states[k]), ${bytes}u);
  }
  store_packet_result(c, result_axes(c), first, item_count(c), results);
}
