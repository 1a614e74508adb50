// Int32 totals of signed bytes.
#define PRODUCT_BYTES 4u

INLINED int signed_byte(uint word, uint place) { return to_int(word << (24u - 8u * place)) >> 24; }
INLINED uint2 narrowed(Context c, Word total) { return as_element(total); }
INLINED Word add_totals(Word a, Word b) { return a + b; }
