#include "math/exp.shader"

float tanh_f32(float x) {
  // tanh(a) = a + a^3 P(a^2), below 0.625
  const float kTanh[5] = {-0.3333329f, 0.13331595f, -0.05375083f, 0.020673294f, -0.005742128f};
  float a = magnitude_up_to(x, 10.0f);  // By 10 the result is 1.
  float square = a * a;
  precise float near_zero = multiply_add(a * square, POLYNOMIAL_5(kTanh, square), a);

  ExpReduction twice = reduce_for_exp(2.0f * a);
  precise float sum = multiply_add(exp_of_reduced(twice.r), power_of_two(twice.n), 1.0f);
  precise float near_one = 1.0f - 2.0f / sum;
  return extend_odd(x, a < 0.625f ? near_zero : near_one);
}
