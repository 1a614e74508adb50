#include "math/bits.shader"
#include "math/exp_reduction.shader"
#include "math/polynomial.shader"

float exp_of_reduced(float r) {
  // exp(r) = 1 + r + r^2 P(r)
  const float kExp[5] = {0.4999999f, 0.16666521f, 0.041668892f, 0.008368685f, 0.001378954f};
  precise float y = 1.0f + multiply_add(r * r, POLYNOMIAL_5(kExp, r), r);
  return y;
}

float exp_f32(float x) {
  // By 105 the result is infinity or zero.
  ExpReduction reduced = reduce_for_exp(flip_sign(magnitude_up_to(x, 105.0f), float_bits(x)));
  return keep_nan(x, scale_by_power_of_two(exp_of_reduced(reduced.r), reduced.n));
}
