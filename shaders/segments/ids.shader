// Each invocation finds the segment of one entry.
#include "segments/segments.shader"

void run(Context c, uint invocation) {
  if (invocation >= count(c)) return;
  uint word = (result_offset(c) + invocation) * offsets_words(c);
  WORD(c, result, word) = segment_holding(c, first_entry(c) + invocation);
  if (offsets_words(c) == 2u) WORD(c, result, word + 1u) = 0u;
}
