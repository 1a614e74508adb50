// Powers by repeated squaring, which wrap. A negative exponent gives the truncated reciprocal.
#include "expression/integers.shader"

uint pow_u32(uint base, uint exponent) {
  uint power = 1u;
  for (; exponent != 0u; exponent >>= 1u) {
    if ((exponent & 1u) != 0u) power *= base;
    base *= base;
  }
  return power;
}

uint pow_i32(int base, int exponent) {
  if (exponent < 0 && abs_32(base) != 1u) return 0u;
  return pow_u32(to_uint(base), to_uint(exponent < 0 ? exponent & 1 : exponent));
}

uint2 pow_u64(uint2 base, uint2 exponent) {
  uint2 power = from_i32(1);
  for (; !is_zero_64(exponent); exponent = shift_right_64(exponent, 1u)) {
    if ((exponent.x & 1u) != 0u) power = multiply_64(power, base);
    base = multiply_64(base, base);
  }
  return power;
}

uint2 pow_i64(uint2 base, uint2 exponent) {
  if (is_negative_64(exponent) && !equal_64(abs_64(base), from_i32(1))) return from_i32(0);
  return pow_u64(base, is_negative_64(exponent) ? make_uint2(exponent.x & 1u, 0u) : exponent);
}
