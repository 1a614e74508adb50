#include "expression/float_arithmetic.shader"
#include "math/bits.shader"

// As fmod, and exact: long division of the significands, 8 bits in each of at most 35 steps.
float fmod_f32(float a, float b) {
  uint dividend = magnitude_bits(a);
  uint divisor = magnitude_bits(b);
  if (dividend >= kFloatInfinity || divisor > kFloatInfinity || divisor == 0u) {
    return bits_float(kFloatNan);
  }
  if (dividend < divisor) return a;

  uint2 top = split_magnitude(dividend);
  uint2 bottom = split_magnitude(divisor);
  uint modulus = bottom.x >> 8u;
  uint places = top.y - bottom.y;
  uint rest = ((top.x >> 8u) << (places & 7u)) % modulus;
  for (uint steps = places >> 3u; steps > 0u; --steps) rest = (rest << 8u) % modulus;

  uint zeros = clz(rest | 1u);
  uint magnitude = round_to_format(rest << zeros, to_int(bottom.y - zeros) - 119, FORMAT_f32);
  return flip_sign(bits_float(rest == 0u ? 0u : magnitude), float_bits(a));
}
