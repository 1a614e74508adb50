#include "math/logarithm.shader"
#include "math/refined.shader"

// log(a + sqrt(a^2 + 1)), with the 1 taken out so that nothing cancels near zero.
float asinh_f32(float x) {
  float a = magnitude_up_to(x, kHugeArgument);
  precise float root = refined_sqrt(multiply_add(a, a, 1.0f));
  precise float u = a + (a * a) / (1.0f + root);
  return extend_odd(x, inverse_hyperbolic(magnitude_bits(x), u));
}
