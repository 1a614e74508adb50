// The product by dot products of bytes, with rows that were rounded as span.shader says.
#include "elements/float_vectors.shader"
#include "quantized/tile.shader"
#include "quantized/weights.shader"

#ifndef IS_SHARED
#define SPAN_QUADS (SPAN / 16u + 1u)
INLINED uint4 rounded_at(Context c, uint at) { return QUAD(c, left, at); }
#endif

// The code that the dot products take as 0.
#define ZERO_CODE (BITS == 8u ? 128.0f : 0.0f)

INLINED int4 add_dots(int4 sums, uint4 words, uint bytes) {
  return make_int4(sums.x + to_int(dot_bytes(words.x, bytes)), sums.y + to_int(dot_bytes(words.y, bytes)),
                   sums.z + to_int(dot_bytes(words.z, bytes)), sums.w + to_int(dot_bytes(words.w, bytes)));
}

INLINED int4 add_slice(int4 sums, uint4 first, uint4 second, uint4 third, uint4 fourth, uint4 bytes) {
  return add_dots(add_dots(add_dots(add_dots(sums, first, bytes.x), second, bytes.y), third, bytes.z), fourth, bytes.w);
}

INLINED float4 add_span(float4 totals, int4 sums, uint4 facts, float4 zero_points, float4 factors) {
  float4 wholes = make_float4(to_float(sums.x), to_float(sums.y), to_float(sums.z), to_float(sums.w));
  float4 centred = multiply_add_four(four_floats(bits_float(facts.y)), ZERO_CODE - zero_points, wholes);
  return multiply_add_four(centred, factors * bits_float(facts.x), totals);
}

void run(Context c, uint invocation) {
  Tile tile = tile_of(c, invocation);
#ifdef IS_SHARED
  for (uint span = tile.in_group; span < spans(c); span += GROUP_SIZE) round_span(c, left_offset(c), span, span * SPAN_QUADS);
  group_barrier();
  uint start = 0u;
#else
  // There is room for whole tiles, since clamping four rows would take too many registers.
  uint start = (left_offset(c) + tile.row * left_row_step(c)) >> 2u;
  uint pitch = left_row_step(c) >> 2u;
#endif
  float4 totals0 = four_floats(0.0f);
  float4 totals1 = totals0;
  float4 totals2 = totals0;
  float4 totals3 = totals0;
  for (uint span = tile.member; span < spans(c); span += TEAM) {
    uint block = quotient(span * (SPAN / SLICE), block_slices_divisor(c));
    uint at = start + span * SPAN_QUADS;
    int4 sums0 = make_int4(0, 0, 0, 0);
    int4 sums1 = sums0;
    int4 sums2 = sums0;
    int4 sums3 = sums0;
    for (uint slice = span * (SPAN / SLICE); slice < (span + 1u) * (SPAN / SLICE); ++slice, ++at) {
      uint word = slice * (SLICE / WORD_TERMS);
      uint4 first = codes_at(c, tile.read_number, block, word);
      uint4 second = codes_at(c, tile.read_number, block, word + 1u);
#if HAS_FOUR_BITS
      uint4 third = second & 0x0f0f0f0fu;
      uint4 fourth = (second >> 4u) & 0x0f0f0f0fu;
      second = (first >> 4u) & 0x0f0f0f0fu;
      first &= 0x0f0f0f0fu;
#else
      uint4 third = codes_at(c, tile.read_number, block, word + 2u) ^ 0x80808080u;
      uint4 fourth = codes_at(c, tile.read_number, block, word + 3u) ^ 0x80808080u;
      first ^= 0x80808080u;
      second ^= 0x80808080u;
#endif
      sums0 = add_slice(sums0, first, second, third, fourth, rounded_at(c, at));
#if ROWS > 1
      sums1 = add_slice(sums1, first, second, third, fourth, rounded_at(c, at + pitch));
      sums2 = add_slice(sums2, first, second, third, fourth, rounded_at(c, at + 2u * pitch));
      sums3 = add_slice(sums3, first, second, third, fourth, rounded_at(c, at + 3u * pitch));
#endif
    }
    float4 factors = scales_at(c, tile.read_number, block);
#if HAS_ZERO_POINTS
    float4 zero_points = zero_points_at(c, tile.read_number, block);
#else
    float4 zero_points = four_floats(MIDDLE_CODE);
#endif
    totals0 = add_span(totals0, sums0, rounded_at(c, at), zero_points, factors);
#if ROWS > 1
    totals1 = add_span(totals1, sums1, rounded_at(c, at + pitch), zero_points, factors);
    totals2 = add_span(totals2, sums2, rounded_at(c, at + 2u * pitch), zero_points, factors);
    totals3 = add_span(totals3, sums3, rounded_at(c, at + 3u * pitch), zero_points, factors);
#endif
  }
  finish(c, tile, totals0, totals1, totals2, totals3);
}
