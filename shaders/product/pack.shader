// Template: packs a right factor of ${bytes}-byte elements as packing.hpp describes, a quad at a time.
#include "product/words.shader"
#include "product/right.shader" bytes=${bytes}

void run(Context c, uint invocation) {
  if (invocation >= count(c)) return;
  uint number = first(c) + invocation;
  uint word = number / PANEL_VECTORS;
  uint tap = quotient(word, words_divisor(c));
  uint panel = quotient(tap, taps_divisor(c));
  uint matrix = quotient(panel, panels_divisor(c));
  uint start = right_offset(c) + locate(c, matrix_axes(c), matrix) +
               locate(c, tap_axes(c), tap - panel * taps(c));
  uint column = 4u * ((panel - matrix * panels(c)) * PANEL_VECTORS + number % PANEL_VECTORS);
  QUAD(c, result, (result_offset(c) >> 2u) + number) =
      right_words(c, right_columns(c, start, column), word - tap * words(c));
}
