#include "math/bits.shader"
#include "math/exp_reduction.shader"
#include "math/polynomial.shader"

// (exp(|x|) + parity * exp(-|x|)) / 2, where parity is 1 or -1. With |x| = n ln 2 + r, this is
//     2^(n - 1) * ((1 + w) cosh(r) + (1 - w) sinh(r)),  w = parity / 4^n,
// which needs no division, and stays finite beyond 88.7, where exp(|x|) overflows.
float half_sum_of_exps(float x, float parity) {
  // cosh(r) = 1 + r^2 P(r^2)
  const float kCosh[3] = {0.5f, 0.04166646f, 0.0013935426f};
  // sinh(r) = r + r^3 P(r^2)
  const float kSinh[2] = {0.16666558f, 0.008365256f};
  ExpReduction reduced = reduce_for_exp(magnitude_up_to(x, 90.0f));
  float r = reduced.r;
  float square = r * r;
  precise float sinh_r = multiply_add(r * square, POLYNOMIAL_2(kSinh, square), r);
  precise float cosh_r_less_1 = square * POLYNOMIAL_3(kCosh, square);

  float w = parity * power_of_two(-2 * min(reduced.n, 16));
  precise float even = 1.0f + w;
  precise float odd = 1.0f - w;
  precise float y = even + multiply_add(odd, sinh_r, even * cosh_r_less_1);
  return scale_by_power_of_two(y, reduced.n - 1);
}
