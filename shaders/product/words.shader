// A Word holds WORD_TERMS elements of a factor, of ELEMENT_BYTES each, or the bits of one total.
#include "elements/axes.shader"
#include "elements/packet.shader"

#if ELEMENT_BYTES == 8
#define Word uint2
#include "product/four.shader" name=Words type=uint2 make=make_words
#define as_word(element) (element)
#define as_element(word) (word)
#else
#define Word uint
#define Words uint4
#define make_words make_uint4
#define as_word(element) (element).x
#define as_element(word) make_uint2(word, 0u)
#endif
#define ZERO_WORD as_word(make_uint2(0u, 0u))
#define ZERO_WORDS make_words(ZERO_WORD, ZERO_WORD, ZERO_WORD, ZERO_WORD)
#define TERM_BITS to_uint(8 * ELEMENT_BYTES)
#define LANES make_uint4(0u, 1u, 2u, 3u)

// Its x, y, z and w are four rows, or four words of the depth.
#include "product/four.shader" name=Tile type=Words make=make_tile

INLINED Tile transposed(Tile t) {
  return make_tile(make_words(t.x.x, t.y.x, t.z.x, t.w.x), make_words(t.x.y, t.y.y, t.z.y, t.w.y),
                   make_words(t.x.z, t.y.z, t.z.z, t.w.z), make_words(t.x.w, t.y.w, t.z.w, t.w.w));
}

// Rows and lanes move up in turn, because indexing by a variable would move them to memory.
INLINED Tile moved_up(Tile t) { return make_tile(t.y, t.z, t.w, t.x); }

// A function, since `?:` on anything but plain values becomes a branch.
INLINED uint below_or_zero(uint position, uint extent, uint value) { return position < extent ? value : 0u; }

// `yes` in the lanes whose position is below `extent`. Padding before an image has wrapped around.
INLINED Words if_below(uint4 positions, uint extent, Words yes, Words no) {
  return make_words(positions.x < extent ? yes.x : no.x, positions.y < extent ? yes.y : no.y,
                    positions.z < extent ? yes.z : no.z, positions.w < extent ? yes.w : no.w);
}

// The four elements of buffer `name` at these indices, each in a word.
#define FOUR_ELEMENTS(c, name, at)                                             \
  make_words(as_word(load_##name(c, (at).x)), as_word(load_##name(c, (at).y)), \
             as_word(load_##name(c, (at).z)), as_word(load_##name(c, (at).w)))

// Four columns from `first`. Past the edge, a tile repeats the last one and drops the result.
INLINED uint4 columns_from(Context c, uint first) {
  return min(first + LANES, four_times(real_columns(c) - 1u));
}
