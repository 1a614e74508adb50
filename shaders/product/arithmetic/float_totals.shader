// Totals that are float32.
#include "elements/floats.shader"

INLINED Word widened(Word element) { return float_bits(FROM_FLOAT_BITS(element)); }
INLINED uint2 narrowed(Context c, Word total) { return as_element(TO_FLOAT_BITS(c, bits_float(total))); }

INLINED Word add_totals(Word a, Word b) {
  precise float sum = bits_float(a) + bits_float(b);
  return float_bits(sum);
}

#define PRODUCT_BYTES to_uint(ELEMENT_BYTES)
