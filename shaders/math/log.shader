#include "math/logarithm.shader"

float log_f32(float x) {
  int bits = normalised_bits(max(magnitude_bits(x), 1u));
  int n = log_exponent(bits);
  precise float r = bits_float(to_uint(bits) - (to_uint(n) << 23)) - 1.0f;
  float y = log_of_reduced(n, r);

  if (magnitude_bits(x) == 0u) return bits_float(kFloatSign | kFloatInfinity);
  if (float_bits(x) == kFloatOne) return bits_float(0u);
  if (float_bits(x) == kFloatInfinity) return x;
  return float_bits(x) > kFloatInfinity ? bits_float(kFloatNan) : y;
}
