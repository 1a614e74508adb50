// Template: `float ${name}_f32(float x)`, which rounds to a whole number as ${builtin} does, also
// for subnormals, NaN and the sign of zero.

float ${name}_f32(float x) {
  uint sign_bit = float_bits(x) & 0x80000000u;
#ifdef LAX_FLOATS
  uint magnitude = float_bits(x) ^ sign_bit;
  float normal = bits_float(sign_bit | clamp(magnitude, 0x00800000u, 0x4b000000u));
  float whole = bits_float(sign_bit | float_bits(${builtin}(normal)));
  return magnitude - 1u < 0x4b000000u ? whole : x;  // From 2^23 up, all are whole.
#else
  return bits_float(sign_bit | float_bits(${builtin}(x)));
#endif
}
