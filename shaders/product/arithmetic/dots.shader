// Bytes, by the device's dot product.
#include "product/arithmetic/byte_totals.shader"

#define Sum uint
#define Sums uint4
#define make_sums make_uint4

INLINED Sum sum_from(Word total) { return total; }
INLINED Word total_of(Sum sum) { return sum; }
INLINED Sum add_word(Sum sum, Word a, Word b) { return sum + dot_bytes(a, b); }
INLINED uint sum_of_bytes(Word word) { return dot_bytes(word, 0x01010101u); }
