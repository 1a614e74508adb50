// Template: reads buffer ${name}, whose elements have ${bytes} bytes, as four lines that run along
// the depth of a product. `at` holds the index of each line's next element, and `stride` leads to
// the one after. ${access} says where 128-bit loads are possible: see Access in product.hpp.
#include "elements/load.shader" name=${name} bytes=${bytes} lanes=4
#include "gemm/tile.shader"

#if ${access} != SCALARS
Lanes vector_${name}(Context c, uint index) {
#if ${bytes} == 2
  uint2 pairs = make_uint2(WORD(c, ${name}, index >> 1u), WORD(c, ${name}, (index >> 1u) + 1u));
  uint4 words = make_uint4(pairs.x & 0xffffu, pairs.x >> 16u, pairs.y & 0xffffu, pairs.y >> 16u);
#else
  uint4 words = QUAD(c, ${name}, index >> 2u);
#endif
  return make_lanes(widened(words.xx), widened(words.yy), widened(words.zz), widened(words.ww));
}
#endif

// One element of each line.
Lanes step_${name}(Context c, uint4 at) {
#if ${access} == ACROSS_LINES
  return vector_${name}(c, at.x);
#else
  return make_lanes(widened(load_${name}(c, at.x)), widened(load_${name}(c, at.y)),
                    widened(load_${name}(c, at.z)), widened(load_${name}(c, at.w)));
#endif
}

// Four steps, as the rows of a tile.
Tile four_steps_${name}(Context c, uint4 at, uint stride) {
#if ${access} == ALONG_DEPTH
  return transposed(make_tile(vector_${name}(c, at.x), vector_${name}(c, at.y),
                              vector_${name}(c, at.z), vector_${name}(c, at.w)));
#else
  return make_tile(step_${name}(c, at), step_${name}(c, at + stride),
                   step_${name}(c, at + 2u * stride), step_${name}(c, at + 3u * stride));
#endif
}
