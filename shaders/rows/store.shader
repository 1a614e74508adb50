// Template: rows/view.shader for a view that is also written.
#include "elements/store.shader" name=${name} bytes=${bytes} lanes=4
#include "rows/view.shader" name=${name} bytes=${bytes}

// Writes the first `count` lanes.
void write_${name}(Context c, Line of, uint term, uint count, Packet packet) {
  Lanes lanes = lanes_in_${name}(c, of, term, count);
  if (lanes.are_even && lanes.stride == 1u && count == 4u) {
    store_run_${name}(c, lanes.first, packet);
    return;
  }
  for (uint k = 0u; k < count; ++k) {
    uint index = index_in_${name}(c, of, lanes, term, k);
    store_${name}(c, index, lane_of(packet, k, ${bytes}u), false);
  }
}
