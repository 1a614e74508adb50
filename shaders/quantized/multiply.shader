// The product in floats, slice by slice.
#include "elements/float_vectors.shader"
#include "quantized/tile.shader"
#include "quantized/weights.shader"

#ifdef CODE_SHIFT
// See FloatCodes.
INLINED float4 lowest_codes(uint4 words) {
  uint4 top = words << (32u - BITS);
  float4 normal = bits_float4(((top >> CODE_SHIFT) & CODE_MASK) + CODE_REBIAS);
  float4 magnitude = min(normal, normal + normal - bits_float(LEAST_NORMAL_BITS));
  return bits_float4(float4_bits(magnitude) | (top & 0x80000000u));
}
#else
INLINED float4 lowest_codes(uint4 words) {
  uint4 lowest = words & ((1u << BITS) - 1u);
  return make_float4(to_float(lowest.x), to_float(lowest.y), to_float(lowest.z), to_float(lowest.w));
}
#endif

// With one row, the scales come after a slice's sum. With four, that would take too many registers.
#if ROWS == 1
#define ADD_TERM(number, part) sums = multiply_add_four(four_floats(a0.part), lowest_codes(words >> (number * BITS)) - zero_points, sums);
#else
#define ADD_TERM(number, part)                                                      \
  {                                                                                 \
    float4 weights = (lowest_codes(words >> (number * BITS)) - zero_points) * factors; \
    totals0 = multiply_add_four(four_floats(a0.part), weights, totals0);            \
    totals1 = multiply_add_four(four_floats(a1.part), weights, totals1);            \
    totals2 = multiply_add_four(four_floats(a2.part), weights, totals2);            \
    totals3 = multiply_add_four(four_floats(a3.part), weights, totals3);            \
  }
#endif

void run(Context c, uint invocation) {
  Tile tile = tile_of(c, invocation);
  uint4 starts = min(make_uint4(0u, 1u, 2u, 3u) + tile.row, four_times(rows(c) - 1u)) * left_row_step(c) + left_offset(c);
#ifdef IS_DYNAMIC
  uint2 quantization = quantize_row(c, starts.x, tile.in_group);
#endif
  float4 totals0 = four_floats(0.0f);
  float4 totals1 = totals0;
  float4 totals2 = totals0;
  float4 totals3 = totals0;
  for (uint slice = tile.member; slice * SLICE < depth(c); slice += TEAM) {
    uint block = quotient(slice, block_slices_divisor(c));
    float4 factors = scales_at(c, tile.read_number, block);
#if HAS_ZERO_POINTS
    float4 zero_points = zero_points_at(c, tile.read_number, block);
#else
    float4 zero_points = four_floats(MIDDLE_CODE);
#endif
    float4 sums = four_floats(0.0f);
    uint4 words = four_times(0u);
    for (uint part = 0u; part < SLICE; part += 4u) {
      uint term = slice * SLICE + part;
      words = part % WORD_TERMS == 0u ? codes_at(c, tile.read_number, block, term / WORD_TERMS) : words >> 16u;
#ifdef IS_DYNAMIC
      float4 a0 = four_codes(c, term) - bits_float(quantization.y);
#else
      float4 a0 = four_of_left(c, starts.x, term, depth(c));
#endif
#if ROWS > 1
      float4 a1 = four_of_left(c, starts.y, term, depth(c));
      float4 a2 = four_of_left(c, starts.z, term, depth(c));
      float4 a3 = four_of_left(c, starts.w, term, depth(c));
#endif
      ADD_TERM(0u, x)
      ADD_TERM(1u, y)
      ADD_TERM(2u, z)
      ADD_TERM(3u, w)
    }
#if ROWS == 1
    totals0 = multiply_add_four(sums, factors, totals0);
#endif
  }
#ifdef IS_DYNAMIC
  totals0 *= bits_float(quantization.x);
#endif
  finish(c, tile, totals0, totals1, totals2, totals3);
}
