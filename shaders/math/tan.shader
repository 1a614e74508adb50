#include "math/angle.shader"
#include "math/polynomial.shader"

// 1 / (head + tail) for a tiny tail, by one Newton step.
float inverse_of_sum(float head, float tail) {
  precise float estimate = 1.0f / head;
  precise float residual = multiply_add(-estimate, head, 1.0f) - estimate * tail;
  precise float inverse = multiply_add(residual, estimate, estimate);
  return inverse;
}

// In odd quadrants this is -1 / tan(r), whose error can be twice as many ULP as that of tan(r). So
// tan(r) keeps a tail.
float tan_f32(float x) {
  // tan(r) = r + r^3 P(r^2)
  const float kTan[6] = {0.33333164f, 0.13338797f, 0.053404946f, 0.024465326f, 0.003051436f,
                         0.009430324f};
  Angle angle = reduce_angle(x);
  float r = angle.r;
  float square = r * r;
  precise float rest = multiply_add(r * square, POLYNOMIAL_6(kTan, square),
                                    multiply_add(angle.tail, square, angle.tail));
  precise float tan_r = r + rest;
  precise float tail = (r - tan_r) + rest;
  float y = (angle.quadrant & 1u) == 0u ? tan_r : -inverse_of_sum(tan_r, tail);
  return nan_unless_finite(x, extend_odd(x, y));
}
