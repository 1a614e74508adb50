// Moves the bits of the one tap of each output. `largest` is 1 for bools.
#include "resize/taps.shader"

void run(Context c, uint invocation) {
  if (invocation >= invocations(c)) return;
  Outputs outputs = outputs_of(c, invocation);
  uint row = row_entry(c, 0u, outputs.y);
  uint4 column = column_entries(c, 0u, outputs.x);
  uint4 inside = mask_of_taps(column | (row == kNoTap ? kNoTap : 0u));
  uint4 bits = load_four(c, outputs.origin + row * row_step(c) + column * column_step(c), inside);
  bits = chosen(inside, min(bits, four_times(largest(c))), outside_bits(c));
  store_four(c, outputs.index, bits, four_times(0u), outputs.count);
}
