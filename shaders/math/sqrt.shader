#include "math/bits.shader"
#include "math/refined.shader"

// x is m * 4^n with m in [1, 4), so its root is sqrt(m) * 2^n.
float sqrt_f32(float x) {
  int bits = normalised_bits(magnitude_bits(x));
  int n = ((bits >> 23) - 127) >> 1;
  float m = bits_float(to_uint(bits) - (to_uint(n) << 24));
  float root = bits_float(float_bits(refined_sqrt(m)) + (to_uint(n) << 23));

  if (magnitude_bits(x) == 0u || float_bits(x) == kFloatInfinity) return x;
  return float_bits(x) > kFloatInfinity ? bits_float(kFloatNan) : root;
}
