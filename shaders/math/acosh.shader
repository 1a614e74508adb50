#include "math/logarithm.shader"
#include "math/refined.shader"

// log(x + sqrt(x^2 - 1)), in terms of t = x - 1, which is exact near 1.
float acosh_f32(float x) {
  precise float t = max(magnitude_up_to(x, kHugeArgument), 1.0f) - 1.0f;
  precise float u = t + refined_sqrt(multiply_add(t, t, 2.0f * t));
  float y = inverse_hyperbolic(magnitude_bits(x), u);

  if (float_bits(x) == kFloatOne) return bits_float(0u);
  return to_int(float_bits(x)) < to_int(kFloatOne) ? bits_float(kFloatNan) : y;
}
