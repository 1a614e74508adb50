#include "expression/float_arithmetic.shader"
#include "math/divide.shader"

// Both are the bits of magnitudes. The built-in division only estimates the quotient's first 25
// bits, which the remainder then corrects.
uint divide_magnitudes_exactly(uint a, uint b) {
  if (max(a, b) >= kFloatInfinity || min(a, b) == 0u) return divide_special_magnitudes(a, b);
  uint2 top = split_magnitude(a);
  uint2 bottom = split_magnitude(b);
  uint doubling = top.x < bottom.x ? 1u : 0u;
  uint numerator = top.x >> (8u - doubling);
  uint divisor = bottom.x >> 8u;
  uint too_low = to_uint(to_float(numerator) / to_float(divisor) * 16777216.0f) - 32u;
  uint rest = (numerator << 24u) - too_low * divisor;
  uint significand = ((too_low + rest / divisor) << 7u) | min(rest % divisor, 1u);
  return round_to_format(significand, to_int(top.y - bottom.y - doubling), FORMAT_f32);
}

// Correctly rounded.
float divide_exactly_f32(float a, float b) {
  uint quotient = divide_magnitudes_exactly(magnitude_bits(a), magnitude_bits(b));
  return flip_sign(bits_float(quotient), float_bits(a) ^ float_bits(b));
}

// The built-in quotient rounds to the right whole number unless it is within its error of a tie.
uint divide_magnitudes_rounded(uint a, uint b) {
  if ((is_moderate(a) || a == 0u) && is_moderate(b)) {
    precise float quotient = bits_float(a) / bits_float(b);
    precise float whole = rint(quotient);
    precise float reach = fabs(quotient - whole) + quotient * 1e-6f;  // Over 8 ULP.
    if (reach < 0.5f) return magnitude_bits(whole);
  }
  uint exact = divide_magnitudes_exactly(a, b);
  return exact < 0x4b000000u ? magnitude_bits(rint(bits_float(exact))) : exact;  // Below 2^23.
}

float divide_rounded_f32(float a, float b) {
  uint whole = divide_magnitudes_rounded(magnitude_bits(a), magnitude_bits(b));
  return flip_sign(bits_float(whole), float_bits(a) ^ float_bits(b));
}
