// A running softmax. Scores are kept as bits, since a hidden key's is minus infinity.
#include "math/exp.shader"

#define kHidden 0xff800000u

// A NaN may be missed here, but not in the total of the weights.
INLINED uint larger_score(uint a, uint b) {
  uint order_a = a ^ (a >= kFloatSign ? ~0u : kFloatSign);
  uint order_b = b ^ (b >= kFloatSign ? ~0u : kFloatSign);
  return order_a > order_b ? a : b;
}

float weight_of(uint score, uint largest) {
  if (score == kHidden) return 0.0f;
  bool is_undefined = largest == kFloatInfinity || (score & ~kFloatSign) > kFloatInfinity;
  return is_undefined ? bits_float(kFloatNan) : exp_f32(bits_float(score) - bits_float(largest));
}

// The bits of a result. if_masked and if_undefined stand in where there is no softmax.
uint mean_of(Context c, float sum, float total) {
  if (magnitude_bits(total) == 0u) return if_masked(c);
  return magnitude_bits(total) > kFloatInfinity ? if_undefined(c) : float_bits(sum / total);
}
