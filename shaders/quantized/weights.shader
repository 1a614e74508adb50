// The weights of a tile of four columns. With PACKED they are panels of QuantizedWeights, and else
// they are read as they came.
#include "elements/packet.shader"

#define SLICE 16u
#define WORD_TERMS (32u / BITS)
#ifdef CODE_SHIFT
#define MIDDLE_CODE 0.0f
#else
#define MIDDLE_CODE to_float(1u << (BITS - 1u))
#endif

#if PACKED
INLINED uint4 codes_at(Context c, uint tile, uint block, uint word) {
  return QUAD(c, codes, (codes_offset(c) >> 2u) + tile * tile_words(c) + word);
}
INLINED float4 scales_at(Context c, uint tile, uint block) {
  return bits_float4(QUAD(c, scales, (scales_offset(c) >> 2u) + tile * blocks(c) + block));
}
#if HAS_ZERO_POINTS
INLINED float4 zero_points_at(Context c, uint tile, uint block) {
  return MIDDLE_CODE - bits_float4(QUAD(c, zeros, (zeros_offset(c) >> 2u) + tile * blocks(c) + block));
}
#endif
#else
uint4 columns_of(Context c, uint tile) {
  return min(make_uint4(0u, 1u, 2u, 3u) + 4u * tile, four_times(columns(c) - 1u));
}
uint4 codes_at(Context c, uint tile, uint block, uint word) {
  uint4 rows = columns_of(c, tile) * codes_column_step(c) + (codes_offset(c) + block * codes_block_step(c));
  uint first = 4u * (word - block * block_slices(c) * (SLICE / WORD_TERMS));
  uint4 words = four_times(0u);
  for (uint i = 0u; i < 4u && first + i < block_bytes(c); ++i) {
    uint4 at = rows + (first + i) * codes_step(c);
    words |= make_uint4(load_codes(c, at.x).x, load_codes(c, at.y).x, load_codes(c, at.z).x, load_codes(c, at.w).x) << (8u * i);
  }
  return words ^ (signed_shift(c) * 0x01010101u);
}
float4 scales_at(Context c, uint tile, uint block) {
  uint4 at = columns_of(c, tile) * scales_column_step(c) + (scales_offset(c) + block * scales_block_step(c));
  return bits_float4(make_uint4(WORD(c, scales, at.x), WORD(c, scales, at.y), WORD(c, scales, at.z), WORD(c, scales, at.w)));
}
#if HAS_ZERO_POINTS
float4 zero_points_at(Context c, uint tile, uint block) {
  uint4 at = columns_of(c, tile) * zeros_column_step(c) + (zeros_offset(c) + block * zeros_block_step(c));
  return to_float(signed_shift(c)) + bits_float4(make_uint4(WORD(c, zeros, at.x), WORD(c, zeros, at.y), WORD(c, zeros, at.z), WORD(c, zeros, at.w)));
}
#endif
#endif
