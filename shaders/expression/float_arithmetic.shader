// The exact float32 operators. With LAX_FLOATS, the hardware gets only the operands on which
// flushing subnormals cannot change the result; the rest are worked out on the bits.
#include "expression/float_rounding.shader"

// Of a finite magnitude above zero: the significand, shifted to the top, and the biased exponent.
uint2 split_magnitude(uint magnitude) {
  if (magnitude < 0x00800000u) return make_uint2(magnitude << clz(magnitude), 9u - clz(magnitude));
  return make_uint2((magnitude << 8u) | 0x80000000u, magnitude >> 23u);
}

#ifndef LAX_FLOATS
float add_f32(float x, float y) {
  precise float sum = x + y;
  return sum;
}

float multiply_f32(float x, float y) {
  precise float product = x * y;
  return product;
}
#else
// Times 2^64, which makes a subnormal normal; and back. Both are exact for the sums below.
float enlarge_tiny(uint bits) {
  uint magnitude = bits & 0x7fffffffu;
  precise float subnormal = to_float(magnitude) * bits_float(42u << 23u);  // 2^-85
  uint scaled = magnitude < 0x00800000u ? float_bits(subnormal) : magnitude + (64u << 23u);
  return bits_float((bits & 0x80000000u) | scaled);
}
uint restore_tiny(uint magnitude) {
  if (magnitude >= 65u << 23u) return magnitude - (64u << 23u);
  precise float units = bits_float(magnitude) * bits_float(212u << 23u);  // 2^85
  return to_uint(units);
}

float add_f32(float x, float y) {
  uint a = float_bits(x);
  uint b = float_bits(y);
  uint larger = max(a & 0x7fffffffu, b & 0x7fffffffu);
  // From 2^-100 up, a subnormal addend is lost in rounding, and no sum is subnormal.
  if (larger >= 27u << 23u && larger < 0x7f800000u) {
    precise float sum = x + y;
    return sum;
  }
  if (larger >= 0x7f800000u) {
    if (larger > 0x7f800000u || (a ^ b) == 0x80000000u) return bits_float(0x7fc00000u);
    return (a & 0x7fffffffu) == larger ? x : y;
  }
  precise float enlarged = enlarge_tiny(a) + enlarge_tiny(b);
  uint magnitude = restore_tiny(float_bits(enlarged) & 0x7fffffffu);
  return bits_float(((magnitude == 0u ? a & b : float_bits(enlarged)) & 0x80000000u) | magnitude);
}

uint multiply_magnitudes(uint smaller, uint larger) {
  if (larger >= 0x7f800000u) return smaller == 0u || larger > 0x7f800000u ? 0x7fc00000u : larger;
  if (smaller == 0u) return 0u;
  uint2 a = split_magnitude(smaller);
  uint2 b = split_magnitude(larger);
  uint product = mul_hi(a.x, b.x);
  uint shift = clz(product);
  uint lost = a.x * b.x != 0u ? 1u : 0u;
  return round_to_format((product << shift) | lost, to_int(a.y + b.y - shift) - 253, FORMAT_f32);
}

float multiply_f32(float x, float y) {
  uint a = float_bits(x) & 0x7fffffffu;
  uint b = float_bits(y) & 0x7fffffffu;
  if (min(a, b) >= 0x00800000u && max(a, b) < 0x7f800000u && (a >> 23u) + (b >> 23u) >= 128u) {
    precise float product = x * y;
    return product;
  }
  uint sign_bit = (float_bits(x) ^ float_bits(y)) & 0x80000000u;
  return bits_float(sign_bit | multiply_magnitudes(min(a, b), max(a, b)));
}
#endif

float subtract_f32(float x, float y) { return add_f32(x, bits_float(float_bits(y) ^ 0x80000000u)); }
