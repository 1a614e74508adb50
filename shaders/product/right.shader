// Template: reads a word of the depth for four columns of `right`, of ${bytes}-byte elements.
#include "elements/load.shader" name=right bytes=${bytes} lanes=4

#if RIGHT_IN_QUADS
// Offsets in the right count quads. Only x of a tile's four is used, and its later tiles follow.
#define RIGHT_UNITS(words) to_uint(to_int(words) >> 2)

INLINED uint4 right_columns(Context c, uint start, uint column) {
  column = min(column, (real_columns(c) - 1u) & ~(ALL_COLUMNS - 1u));
#if RIGHT_IN_PANELS
  uint vector = (first_column(c) + column) >> 2u;
  uint panel = vector / PANEL_VECTORS;
  return four_times(RIGHT_UNITS(start + panel * right_column_stride(c)) + vector % PANEL_VECTORS);
#else
  return four_times(RIGHT_UNITS(start + column));
#endif
}

#if RIGHT_IN_PANELS
#define RIGHT_STEP PANEL_VECTORS
#else
#define RIGHT_STEP RIGHT_UNITS(right_depth_stride(c))
#endif

INLINED Words right_words(Context c, uint4 at, uint word) { return QUAD(c, right, at.x + word * RIGHT_STEP); }
#else
#define RIGHT_UNITS(elements) (elements)

INLINED uint4 right_columns(Context c, uint start, uint column) {
  return start + columns_from(c, column) * right_column_stride(c);
}

INLINED Words right_term(Context c, uint4 at, uint term) {
  at += term * right_depth_stride(c);
#if HAS_ZERO_POINTS
  return FOUR_ELEMENTS(c, right, at) ^ (right_flip(c) & 0xffu);
#else
  return FOUR_ELEMENTS(c, right, at);
#endif
}

// Terms past the depth are zeros.
Words right_words(Context c, uint4 at, uint word) {
#if WORD_TERMS == 1
  return right_term(c, at, word);
#else
  uint first = word * to_uint(WORD_TERMS);
  Words words = ZERO_WORDS;
  for (uint i = 0u; i < to_uint(WORD_TERMS); ++i) {
    Words terms = right_term(c, at, min(first + i, depth(c) - 1u));
    words |= (terms << (i * TERM_BITS)) & (first + i < depth(c) ? ~0u : 0u);
  }
  return words;
#endif
}
#endif
