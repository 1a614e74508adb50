// The terms of a maximum are keys: unsigned numbers in the order of the elements, with NaN above all
// and padding, at 0, below all. `format` is as in float_order.shader; for 8-bit integers it holds
// the sign bit, or 0.
#include "expression/float_order.shader"

uint key_of(uint bits, uint2 kind) {
#if SOURCE_BYTES == 1
  return (bits ^ kind.x) + 1u;
#else
  if (FINDS_POSITION != 0 && bits == kind.x) bits = 0u;  // -0 is no less than +0 here.
  return float_is_nan(bits, kind) ? ~0u : float_to_key(bits, kind);
#endif
}

uint element_of(uint key, uint2 kind) {
#if SOURCE_BYTES == 1
  return (max(key, 1u) - 1u) ^ kind.x;
#else
  if (key == ~0u) return kind.y | (kind.y >> 1u);
  return key == 0u ? kind.x | kind.y : key_to_float(key, kind);
#endif
}

uint term_of(Context c, uint bits) { return key_of(bits, format(c)); }

uint4 combined(uint4 a, uint4 b) { return max(a, b); }

uint4 finished(Context c, uint4 keys, uint z, uint y, uint4 x) {
  return make_uint4(element_of(keys.x, format(c)), element_of(keys.y, format(c)),
                    element_of(keys.z, format(c)), element_of(keys.w, format(c)));
}
