#include "math/angle.shader"
#include "math/polynomial.shader"

// sin(|x| + quarter_turns * pi / 2)
float shifted_sine(float x, uint quarter_turns) {
  // cos(r) = 1 + r^2 P(r^2)
  const float kCos[3] = {-0.49999893f, 0.04165616f, -0.0013595929f};
  // sin(r) = r + r^3 P(r^2)
  const float kSin[3] = {-0.16666655f, 0.008332195f, -0.00019518656f};
  Angle angle = reduce_angle(x);
  float square = angle.r * angle.r;
  precise float sin_r = multiply_add(angle.r * square, POLYNOMIAL_3(kSin, square), angle.r);
  precise float cos_r = multiply_add(square, POLYNOMIAL_3(kCos, square), 1.0f);
  uint quadrant = angle.quadrant + quarter_turns;
  return flip_sign((quadrant & 1u) == 0u ? sin_r : cos_r, quadrant << 30);
}
