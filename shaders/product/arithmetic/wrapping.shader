// Integers. The low bits of a wrapping sum depend on neither the sign nor the higher bits.
#include "elements/int64.shader"

#define Sum Word
#define Sums Words
#define make_sums make_words
#define PRODUCT_BYTES to_uint(ELEMENT_BYTES)

INLINED Sum sum_from(Word total) { return total; }
INLINED Word total_of(Sum sum) { return sum; }

#if ELEMENT_BYTES == 8
Sum add_word(Sum sum, Word a, Word b) { return add_64(sum, multiply_64(a, b)); }
uint2 narrowed(Context c, Word total) { return total; }
#else
INLINED Sum add_word(Sum sum, Word a, Word b) { return sum + a * b; }
INLINED Word add_totals(Word a, Word b) { return a + b; }
uint2 narrowed(Context c, Word total) { return as_element(total & element_mask(PRODUCT_BYTES)); }
#endif
