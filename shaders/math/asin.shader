#include "math/arcsine.shader"

float asin_f32(float x) {
  float a = magnitude_up_to(x, 1.0f);
  bool is_small = a <= 0.5f;
  float y = turned_angle(is_small ? 0.0f : 1.0f, is_small ? 1.0f : -1.0f, arcsine_or_arccosine(a));
  return nan_above(x, kFloatOne, extend_odd(x, y));
}
