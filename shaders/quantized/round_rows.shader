// An invocation rounds one span.
#define STORE_ROUNDED(c, at, words) QUAD(c, rounded, at) = words
#include "quantized/span.shader"

void run(Context c, uint invocation) {
  if (invocation >= rows(c) * spans(c)) return;
  uint row = quotient(invocation, spans_divisor(c));
  round_span(c, left_offset(c) + row * left_row_step(c), invocation - row * spans(c), (rounded_offset(c) >> 2u) + invocation * SPAN_QUADS);
}
