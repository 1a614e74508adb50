#include "math/bits.shader"
#include "math/constants.shader"
#include "math/polynomial.shader"

// Beyond 1, atan(a) is pi / 2 - atan(1 / a).
float atan_f32(float x) {
  // atan(t) = t + t^3 P(t^2), up to 1
  const float kAtan[8] = {-0.3333318f, 0.19994238f, -0.14214255f, 0.10676849f, -0.07572118f,
                          0.043413684f, -0.016474228f, 0.0029433758f};
  float a = magnitude_up_to(x, 1e10f);
  float t = a > 1.0f ? 1.0f / a : a;
  float square = t * t;
  precise float tail = t * square * POLYNOMIAL_8(kAtan, square);
  precise float y = a > 1.0f ? (kHalfPiHead - t) + (kHalfPiTail - tail) : t + tail;
  return extend_odd(x, y);
}
