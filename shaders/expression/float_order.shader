// Classifying and comparing floats on their bits, so that no driver can flush a subnormal or assume
// away a NaN. A format is the sign bit and the bits of infinity.
#define FORMAT_f32 make_uint2(0x80000000u, 0x7f800000u)
#define FORMAT_f16 make_uint2(0x8000u, 0x7c00u)
#define FORMAT_bf16 make_uint2(0x8000u, 0x7f80u)

uint float_abs(uint a, uint2 format) { return a & (format.x - 1u); }
bool float_is_nan(uint a, uint2 format) { return float_abs(a, format) > format.y; }
bool float_is_inf(uint a, uint2 format) { return float_abs(a, format) == format.y; }

uint float_sign(uint a, uint2 format) {
  if (float_is_nan(a, format)) return a;
  uint one = (format.y >> 1u) & format.y;
  return float_abs(a, format) == 0u ? 0u : (a & format.x) | one;
}

// An unsigned number in the order of the floats, with -0 below +0; and back.
uint float_to_key(uint a, uint2 format) {
  return a ^ format.x ^ (a >= format.x ? format.x - 1u : 0u);
}
uint key_to_float(uint key, uint2 format) {
  return key ^ format.x ^ (key < format.x ? format.x - 1u : 0u);
}

bool float_equal(uint a, uint b, uint2 format) {
  return (a == b && !float_is_nan(a, format)) || float_abs(a | b, format) == 0u;
}

bool float_less(uint a, uint b, uint2 format) {
  return !float_is_nan(a, format) && !float_is_nan(b, format) && float_abs(a | b, format) != 0u &&
         float_to_key(a, format) < float_to_key(b, format);
}

// The keys of NaNs lie beyond both infinities. Each shift wraps one group round to join the other,
// on the side that wins, so no branch is needed.
uint float_minimum(uint a, uint b, uint2 format) {
  uint shift = ~float_to_key(format.y, format);
  uint least = min(float_to_key(a, format) + shift, float_to_key(b, format) + shift);
  return key_to_float(least - shift, format);
}

uint float_maximum(uint a, uint b, uint2 format) {
  uint shift = float_to_key(format.x | format.y, format);
  uint most = max(float_to_key(a, format) - shift, float_to_key(b, format) - shift);
  return key_to_float(most + shift, format);
}
