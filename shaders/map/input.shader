// Template: reads the map's input ${name}, of ${bytes}-byte elements, in packets of ${lanes}.
#include "elements/axes.shader"
#include "elements/load.shader" name=${name} bytes=${bytes} lanes=${lanes}

// The packet from element number `first` of the `count` in the view. Lanes outside it are zero.
Packet read_${name}(Context c, uint first, uint count) {
  Axes axes = ${name}_axes(c);
  uint start = ${name}_offset(c) + locate(c, axes, first);
  bool is_in_one_row = in_one_row(axes, first, ${lanes}u, count);
  if (is_in_one_row && axes.stride == 1u) return load_run_${name}(c, start);
  if (is_in_one_row && axes.stride == 0u) return in_every_lane(load_${name}(c, start), ${bytes}u);

  Packet packet = empty_packet();
  uint end = min(count - first, ${lanes}u);
  for (uint lane = first < count ? 0u : 0u - first; lane < end; ++lane) {
    uint index = is_in_one_row ? start + lane * axes.stride
                               : ${name}_offset(c) + locate(c, axes, first + lane);
    packet = with_lane(packet, lane, load_${name}(c, index), ${bytes}u);
  }
  return packet;
}
