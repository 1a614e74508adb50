// Template: maps ${bytes}-byte elements to unsigned keys of which the greatest is the extreme, and
// back. key_flip inverts the order for a minimum, and the sign bit of a signed integer. A NaN has
// the greatest key. The elements are floats in ${format} if ${is_float}, and bools if ${is_bool}.
#include "elements/int64.shader"
#include "elements/packet.shader"
#include "expression/float_order.shader"

uint2 flipped(Context c, uint2 bits) {
  return make_uint2(bits.x ^ key_flip(c).x, ${bytes} == 8 ? bits.y ^ key_flip(c).y : 0u);
}

uint2 key_of(Context c, uint2 element, bool zeros_are_equal) {
#if ${is_float}
  if (float_is_nan(element.x, ${format})) return make_uint2(element_mask(${bytes}u), 0u);
  if (zeros_are_equal && float_abs(element.x, ${format}) == 0u) element.x = 0u;
  element.x = float_to_key(element.x, ${format});
#elif ${is_bool}
  element.x = min(element.x, 1u);
#endif
  return flipped(c, element);
}

uint2 element_of(Context c, uint2 key) {
  uint2 element = flipped(c, key);
#if ${is_float}
  element.x = key_to_float(element.x, ${format});
#endif
  return element;
}

// A state is a key's low word, a rank that breaks ties, and the key's high word.
uint4 make_state(uint2 key, uint rank) { return make_uint4(key.x, rank, key.y, 0u); }
uint2 key_in(uint4 state) { return make_uint2(state.x, ${bytes} == 8 ? state.z : 0u); }

uint4 identity() { return four_times(0u); }
