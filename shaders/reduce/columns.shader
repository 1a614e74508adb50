// Template: reduces along an outer axis, over ${bytes}-byte elements. Each invocation folds four
// neighbouring items side by side, so neighbouring invocations read neighbouring memory.
#include "${load}.shader" name=x bytes=${bytes} lanes=4

void run(Context c, uint invocation) {
  uint first = invocation * 4u;
  if (first >= item_count(c)) return;
  uint starts[4];
  uint counts[4];
  uint4 states[4];
  for (uint k = 0u; k < 4u; ++k) {
    starts[k] = start_of(c, first + k);
    counts[k] = length_of(c, first + k);
    states[k] = identity();
  }

  Axes axes = x_axes(c);
  if (axes.stride == 1u && in_one_row(axes, first, 4u, item_count(c)) && counts[3] == counts[0]) {
    for (uint at = 0u; at < counts[0]; ++at) {
      Packet packet = load_run_x(c, starts[0] + at * reduced_stride(c));
      for (uint k = 0u; k < 4u; ++k) {
        states[k] = merge(states[k], lift(c, lane_of(packet, k, ${bytes}u), at));
      }
    }
  } else {
    for (uint at = 0u; at < counts[0]; ++at) {  // No later item is longer.
      for (uint k = 0u; k < 4u; ++k) {
        if (at >= counts[k]) continue;
        states[k] = merge(states[k], lift(c, load_x(c, starts[k] + at * reduced_stride(c)), at));
      }
    }
  }
  store_states(c, first, states);
}
