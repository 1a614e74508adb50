#include "math/arcsine.shader"

// pi / 2 - asin(x) near zero, acos(|x|) near 1, and pi - acos(|x|) near -1.
float acos_f32(float x) {
  float a = magnitude_up_to(x, 1.0f);
  bool is_small = a <= 0.5f;
  float side = flip_sign(1.0f, float_bits(x));
  float y = turned_angle(is_small ? 1.0f : 1.0f - side, is_small ? -side : side,
                         arcsine_or_arccosine(a));
  return nan_above(x, kFloatOne, bits_float(magnitude_bits(y)));
}
