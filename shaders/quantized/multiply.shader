// An invocation has four columns of ROWS rows. TEAM of them share the depth, in slices of 16 terms.
// With PACKED the weights are panels of QuantizedWeights, and else they are read as they came.
#include "elements/axes.shader"
#include "elements/float_vectors.shader"
#include "elements/packet.shader"

#define SLICE 16u
#define WORD_TERMS (32u / BITS)
#define MIDDLE_CODE to_float(1u << (BITS - 1u))
#define GROUP_TILES (GROUP_SIZE / TEAM)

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

INLINED float4 lowest_codes(uint4 words) {
  uint4 lowest = words & ((1u << BITS) - 1u);
  return make_float4(to_float(lowest.x), to_float(lowest.y), to_float(lowest.z), to_float(lowest.w));
}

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

// Adds up the team's totals, and stores them.
INLINED void finish_row(Context c, uint in_group, uint row, uint tile, float4 totals) {
#if HAS_TEAMS
  SHARED_WORD(c, in_group) = float_bits(totals.x);
  SHARED_WORD(c, GROUP_SIZE + in_group) = float_bits(totals.y);
  SHARED_WORD(c, 2u * GROUP_SIZE + in_group) = float_bits(totals.z);
  SHARED_WORD(c, 3u * GROUP_SIZE + in_group) = float_bits(totals.w);
  group_barrier();
  for (uint at = in_group + GROUP_TILES; in_group < GROUP_TILES && at < GROUP_SIZE; at += GROUP_TILES) {
    totals += bits_float4(make_uint4(SHARED_WORD(c, at), SHARED_WORD(c, GROUP_SIZE + at), SHARED_WORD(c, 2u * GROUP_SIZE + at),
                                     SHARED_WORD(c, 3u * GROUP_SIZE + at)));
  }
  group_barrier();
#endif
  if (in_group >= GROUP_TILES || row >= rows(c) || 4u * tile >= columns(c)) return;
  uint position = row * result_row_step(c) + 4u * tile;
  uint count = min(columns(c) - 4u * tile, 4u);
  Packet results = make_packet(float4_bits(totals), four_times(0u));
#ifdef IS_FUSED
  results = mapped(c, mapped_first(c) + position, mapped_first(c) + position + count, 0u, results);
#endif
  for (uint i = 0u; i < count; ++i) WORD(c, result, result_offset(c) + position + i) = component(results.low, i);
}

void run(Context c, uint invocation) {
  uint in_group = invocation & (GROUP_SIZE - 1u);
  uint member = in_group / GROUP_TILES;
  uint strip = quotient(invocation / GROUP_SIZE, groups_across_divisor(c));
  uint own_tile = (invocation / GROUP_SIZE - strip * groups_across(c)) * GROUP_TILES + in_group - member * GROUP_TILES;
  uint tile = min(own_tile, (columns(c) - 1u) >> 2u);
  uint row = strip * to_uint(ROWS);
  uint4 starts = min(make_uint4(0u, 1u, 2u, 3u) + row, four_times(rows(c) - 1u)) * left_row_step(c) + left_offset(c);
#ifdef IS_DYNAMIC
  uint2 quantization = quantize_row(c, starts.x, in_group);
#endif
  float4 totals0 = four_floats(0.0f);
  float4 totals1 = totals0;
  float4 totals2 = totals0;
  float4 totals3 = totals0;
  for (uint slice = member; slice * SLICE < depth(c); slice += TEAM) {
    uint block = quotient(slice, block_slices_divisor(c));
    float4 factors = scales_at(c, tile, block);
#if HAS_ZERO_POINTS
    float4 zero_points = zero_points_at(c, tile, block);
#else
    float4 zero_points = four_floats(MIDDLE_CODE);
#endif
    float4 sums = four_floats(0.0f);
    uint4 words = four_times(0u);
    for (uint part = 0u; part < SLICE; part += 4u) {
      uint term = slice * SLICE + part;
      words = part % WORD_TERMS == 0u ? codes_at(c, tile, block, term / WORD_TERMS) : words >> 16u;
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
  finish_row(c, in_group, row, own_tile, totals0);
#if ROWS > 1
  finish_row(c, in_group, row + 1u, own_tile, totals1);
  finish_row(c, in_group, row + 2u, own_tile, totals2);
  finish_row(c, in_group, row + 3u, own_tile, totals3);
#endif
}
