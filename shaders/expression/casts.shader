// Between integers and floats. To a float rounds once, to nearest even. To an integer truncates,
// saturates, and gives 0 for NaN.
#include "elements/int64.shader"
#include "expression/float_rounding.shader"

uint u64_to_float(uint2 a, uint2 format) {
  if (is_zero_64(a)) return 0u;
  uint zeros = clz_64(a);
  uint2 shifted = shift_left_64(a, zeros);
  return round_to_format(shifted.y | min(shifted.x, 1u), 63 - to_int(zeros), format);
}

uint i64_to_float(uint2 a, uint2 format) {
  return u64_to_float(abs_64(a), format) | (is_negative_64(a) ? format.x : 0u);
}

uint i32_to_f32(uint a) {
#ifdef LAX_FLOATS  // Vulkan does not say how a conversion rounds, but these two are exact.
  precise float sum = to_float(to_int(a & 0xffffff00u)) + to_float(a & 0xffu);
  return float_bits(sum);
#else
  return float_bits(to_float(to_int(a)));
#endif
}

// To at most 16 bits, whose limits are floats too. Requantising ends in this, so it has no branch.
uint float_to_narrow(float x, float lowest, float highest) {
#ifdef LAX_FLOATS
  uint magnitude = float_bits(x) & 0x7fffffffu;
  uint bounded = magnitude > 0x7f800000u ? 0u : min(magnitude, 0x47800000u);  // 2^16
  x = bits_float((float_bits(x) & 0x80000000u) | bounded);
#else
  x = x == x ? x : 0.0f;
#endif
  return to_uint(to_int(clamp(x, lowest, highest)));
}

bool has_sign_bit(float x) { return float_bits(x) >= 0x80000000u; }

uint whole_magnitude_32(float x) {
  uint magnitude = float_bits(x) & 0x7fffffffu;
  if (magnitude < 0x4f800000u) return to_uint(bits_float(magnitude));  // Below 2^32.
  return magnitude > 0x7f800000u ? 0u : 0xffffffffu;
}

uint2 whole_magnitude_64(float x) {
  uint magnitude = float_bits(x) & 0x7fffffffu;
  if (magnitude < 0x4f800000u) return make_uint2(to_uint(bits_float(magnitude)), 0u);
  if (magnitude >= 0x5f800000u) return from_i32(magnitude > 0x7f800000u ? 0 : -1);  // From 2^64.
  uint significand = (magnitude & 0x007fffffu) | 0x00800000u;
  return shift_left_64(make_uint2(significand, 0u), (magnitude >> 23u) - 150u);
}

uint float_to_u32(float x) { return has_sign_bit(x) ? 0u : whole_magnitude_32(x); }

uint float_to_i32(float x) {
  uint magnitude = whole_magnitude_32(x);
  return has_sign_bit(x) ? 0u - min(magnitude, 0x80000000u) : min(magnitude, 0x7fffffffu);
}

uint2 float_to_u64(float x) { return has_sign_bit(x) ? from_i32(0) : whole_magnitude_64(x); }

uint2 float_to_i64(float x) {
  uint2 magnitude = whole_magnitude_64(x);
  if (!is_negative_64(magnitude)) return has_sign_bit(x) ? negate_64(magnitude) : magnitude;
  return has_sign_bit(x) ? make_uint2(0u, 0x80000000u) : make_uint2(0xffffffffu, 0x7fffffffu);
}
