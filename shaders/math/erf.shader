#include "math/bits.shader"
#include "math/polynomial.shader"

float erf_f32(float x) {
  // erf(a) = 1 - P(a - 1)^4, from 1 on. The fourth root of erfc is smooth enough to need no exp.
  const float kErfcFourthRoot[9] = {0.6297695f, -0.4154854f, 0.0043242075f, 0.050810073f,
                                    -0.0037291613f, -0.00549138f, 0.0013273979f, 2.2153634e-05f,
                                    -2.5064857e-05f};
  // erf(a) = a P(a^2), below 1
  const float kErf[7] = {1.1283791f, -0.37612188f, 0.11278478f, -0.026636023f, 0.0047696717f,
                         -0.00043078655f, -4.411997e-05f};
  float a = magnitude_up_to(x, 3.92f);  // By 3.92 the result is 1.
  float square = a * a;
  precise float near_zero = a * POLYNOMIAL_7(kErf, square);

  precise float t = a - 1.0f;
  precise float fourth_root = POLYNOMIAL_9(kErfcFourthRoot, t);
  precise float root = fourth_root * fourth_root;
  precise float near_one = multiply_add(-root, root, 1.0f);
  float y = a < 1.0f ? near_zero : near_one;

  // The bits of a subnormal are proportional to its value.
  uint bits = magnitude_bits(x);
  if (bits < kFloatSmallestNormal) y = bits_float(to_uint(rint(to_float(bits) * kErf[0])));
  return keep_nan(x, flip_sign(y, float_bits(x)));
}
