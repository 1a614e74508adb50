#include "math/logarithm.shader"

float atanh_f32(float x) {
  // atanh(a) = a + a^3 P(a^2), below 0.5
  const float kAtanh[5] = {0.33333662f, 0.19981134f, 0.14631858f, 0.084302045f, 0.17854275f};
  float a = magnitude_up_to(x, bits_float(kFloatOne - 1u));
  float square = a * a;
  precise float near_zero = multiply_add(a * square, POLYNOMIAL_5(kAtanh, square), a);
  precise float u = (2.0f * a) / (1.0f - a);
  float y = a < 0.5f ? near_zero : 0.5f * scaled_log1p(u, 0);

  if (magnitude_bits(x) == kFloatOne) y = bits_float(kFloatInfinity);
  return nan_above(x, kFloatOne, extend_odd(x, y));
}
