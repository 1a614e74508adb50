// Float32 sums of any float type, which FROM_FLOAT_BITS and TO_FLOAT_BITS convert.
#include "product/arithmetic/float_totals.shader"

#define Sum float
#define Sums float4
#define make_sums make_float4

INLINED Sum sum_from(Word total) { return bits_float(total); }
INLINED Word total_of(Sum sum) { return float_bits(sum); }
INLINED float value_of(Word word) { return FROM_FLOAT_BITS(word); }

#if WORD_TERMS == 1
INLINED Sum add_word(Sum sum, Word a, Word b) { return multiply_add(value_of(a), value_of(b), sum); }
#else
INLINED float2 values_of(Word word) {
#if defined(HAS_FLOAT16_STORAGE) && IS_FLOAT16
  return unpack_float16(word);
#else
  return make_float2(value_of(word & 0xffffu), value_of(word >> 16u));
#endif
}

INLINED Sum add_word(Sum sum, Word a, Word b) {
  float2 left_terms = values_of(a);
  float2 right_terms = values_of(b);
  return multiply_add(left_terms.y, right_terms.y, multiply_add(left_terms.x, right_terms.x, sum));
}
#endif
