// Each sum is two in float16, of the even terms and of the odd, which float32 totals take over.
// A sum that has overflowed stays infinite or NaN, so store.shader checks the totals for all causes.
#define CHECKS_TOTALS
#undef TO_FLOAT_BITS
#define TO_FLOAT_BITS(c, x) float16_bits(x)
#include "product/arithmetic/float_totals.shader"

#define Sum Halves
#include "product/four.shader" name=Sums type=Halves make=make_sums
#define MOST_WORDS LONGEST_SHORT_SUM
#define ZERO_SUM bits_halves(0u)

INLINED Sum add_word(Sum sum, Word a, Word b) {
  return multiply_add_halves(bits_halves(a), bits_halves(b), sum);
}

INLINED Word total_of(Sum sum) {
  float2 both = halves_floats(sum);
  return float_bits(both.x + both.y);
}
