// Bytes, as floats. A product is at most 2^14, so a sum of 1,024 is exact however it is fused.
#include "product/arithmetic/byte_totals.shader"

#define Sum float
#define Sums float4
#define make_sums make_float4
#define MOST_WORDS LONGEST_SHORT_SUM
#define ZERO_SUM 0.0f

INLINED Word total_of(Sum sum) { return to_uint(to_int(sum)); }
INLINED float value_of(Word word) { return to_float(signed_byte(word, 0u)); }

INLINED Sum add_word(Sum sum, Word a, Word b) {
  sum = multiply_add(value_of(a), value_of(b), sum);
  sum = multiply_add(value_of(a >> 8u), value_of(b >> 8u), sum);
  sum = multiply_add(value_of(a >> 16u), value_of(b >> 16u), sum);
  return multiply_add(value_of(a >> 24u), value_of(b >> 24u), sum);
}

INLINED uint sum_of_bytes(Word word) {
  return to_uint(signed_byte(word, 0u) + signed_byte(word, 1u) + signed_byte(word, 2u) +
                 signed_byte(word, 3u));
}
