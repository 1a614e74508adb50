// Template: `float ${name}_f32(float x)`, which rounds to a whole number as ${builtin} does, also
// for subnormals, NaN and the sign of zero.

float ${name}_f32(float x) {
  uint sign_bit = float_bits(x) & 0x80000000u;
  uint magnitude = float_bits(x) ^ sign_bit;
  if (magnitude == 0u || magnitude >= 0x4b000000u) return x;  // From 2^23 up, all are whole.
  float normal = bits_float(sign_bit | max(magnitude, 0x00800000u));
  return bits_float(sign_bit | float_bits(${builtin}(normal)));
}
