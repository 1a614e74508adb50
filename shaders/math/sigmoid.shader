#include "math/exp.shader"
#include "math/refined.shader"

// With e = exp(-|x|), which cannot overflow, this is 1 / (1 + e), or e / (1 + e) for a negative x.
float sigmoid_f32(float x) {
  float e = exp_f32(flip_sign(magnitude_up_to(x, 105.0f), kFloatSign));
  precise float sum = 1.0f + e;
  float y = refined_quotient(sign_bit_is_set(x) ? e : 1.0f, sum);
  // Once 1 + e is 1, e is the result, and keeping it out of arithmetic keeps its subnormals.
  bool is_e = float_bits(x) > float_bits(-18.0f);
  return keep_nan(x, is_e ? e : y);
}
