#include "math/bits.shader"
#include "math/constants.shader"
#include "math/polynomial.shader"
#include "math/refined.shader"

// An angle, as the sum of .x and the much smaller .y: asin(a) up to a = 0.5, and beyond that
// acos(a), which is 2 asin(sqrt((1 - a) / 2)).
float2 arcsine_or_arccosine(float a) {
  // asin(s) = s + s^3 P(s^2), up to 0.5
  const float kAsin[5] = {0.16666745f, 0.07495609f, 0.045434363f, 0.02434627f, 0.041893512f};
  bool is_small = a <= 0.5f;
  precise float square = is_small ? a * a : 0.5f - 0.5f * a;
  precise float head = is_small ? a : 2.0f * refined_sqrt(square);
  precise float tail = head * square * POLYNOMIAL_5(kAsin, square);
  return make_float2(head, tail);
}

// quarter_turns * pi / 2 + direction * angle, for 0 to 2 quarter turns and a direction of 1 or -1.
float turned_angle(float quarter_turns, float direction, float2 angle) {
  precise float head = multiply_add(direction, angle.x, quarter_turns * kHalfPiHead);
  precise float tail = multiply_add(direction, angle.y, quarter_turns * kHalfPiTail);
  precise float y = head + tail;
  return y;
}
