// Template: reads a fused map's input ${name}, of ${bytes}-byte elements, where each four from a
// multiple of four are aligned neighbours or, with ${repeats}, one element. It has at most two axes.
#include "elements/axes.shader"
#include "elements/packet.shader"
#if ${repeats}
#include "elements/load.shader" name=${name} bytes=${bytes} lanes=4
#else
#include "elements/load_aligned.shader" name=${name} bytes=${bytes} lanes=4
#endif

INLINED Packet read_mapped_${name}(Context c, uint first, uint end, uint column) {
  Axes axes = ${name}_axes(c);
  uint index = ${name}_offset(c);
#if ${is_by_column}  // Such as a scale for each channel. A Mali takes 20 instructions to divide.
  first = column;
#elif ${has_rows}
  index += quotient(first, axes.row_length) * axes.row_jump;
#endif
#if ${repeats}
  return in_every_lane(load_${name}(c, index), ${bytes}u);
#else
  return load_aligned_${name}(c, index + first);
#endif
}
