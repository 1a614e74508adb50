#include "math/bits.shader"

// Both are the bits of magnitudes, and one or both are zero, infinite or NaN.
uint divide_special_magnitudes(uint a, uint b) {
  if (a == b || max(a, b) > kFloatInfinity) return kFloatNan;
  return a > b ? kFloatInfinity : 0u;
}

// Both are the bits of magnitudes.
uint divide_any_magnitudes(uint a, uint b) {
  if (max(a, b) >= kFloatInfinity || min(a, b) == 0u) return divide_special_magnitudes(a, b);
  int a_bits = normalised_bits(a);
  int b_bits = normalised_bits(b);
  uint numerator = (to_uint(a_bits) & kFloatFraction) | kFloatOne;
  uint divisor = (to_uint(b_bits) & kFloatFraction) | kFloatOne;
  int exponent = (a_bits >> 23) - (b_bits >> 23);
  if (numerator < divisor) {
    numerator += kFloatSmallestNormal;
    exponent -= 1;
  }
  // The true quotient is in [1, 2). Keeping it there makes overflow happen exactly when it should.
  uint quotient = float_bits(bits_float(numerator) / bits_float(divisor));
  quotient = clamp(quotient, kFloatOne, kFloatOne | kFloatFraction);
  return float_bits(scale_by_power_of_two(bits_float(quotient), exponent));
}

// From 2^-62 up to 2^62.
bool is_moderate(uint magnitude) { return magnitude - (65u << 23) < (124u << 23); }

// Within 2.5 ULP, as the built-in division is, but for all operands.
float divide_f32(float a, float b) {
  uint numerator = magnitude_bits(a);
  uint divisor = magnitude_bits(b);
  uint quotient;
  if ((is_moderate(numerator) || numerator == 0u) && is_moderate(divisor)) {
    quotient = magnitude_bits(bits_float(numerator) / bits_float(divisor));
  } else {
    quotient = divide_any_magnitudes(numerator, divisor);
  }
  return flip_sign(bits_float(quotient), float_bits(a) ^ float_bits(b));
}
