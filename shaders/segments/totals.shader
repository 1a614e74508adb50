// Template: the rule of fold.shader for sums of ${bytes}-byte elements, which are floats if
// ${is_float}. If ${is_product}, each term is a value times an element of `factor`. A state is the
// totals of 16 bytes of columns.
#include "elements/int64.shader"
#include "elements/load.shader" name=values bytes=${bytes} lanes=${lanes}
#include "elements/load.shader" name=factor bytes=${bytes} lanes=${lanes}
#include "segments/index_vector.shader" name=positions

#define LANES ${lanes}u

uint4 identity() { return four_times(0u); }

#if ${is_float}
uint4 merged(uint4 a, uint4 b) {
  precise float4 sums = bits_float4(a) + bits_float4(b);
  return float4_bits(sums);
}
uint4 scaled(uint4 a, uint2 b) {
  precise float4 products = bits_float4(a) * bits_float(b.x);
  return float4_bits(products);
}
#elif ${bytes} == 4
uint4 merged(uint4 a, uint4 b) { return a + b; }
uint4 scaled(uint4 a, uint2 b) { return a * b.x; }
#else
uint4 pair_of(uint2 low, uint2 high) { return make_uint4(low.x, low.y, high.x, high.y); }
uint4 merged(uint4 a, uint4 b) { return pair_of(add_64(a.xy, b.xy), add_64(a.zw, b.zw)); }
uint4 scaled(uint4 a, uint2 b) { return pair_of(multiply_64(a.xy, b), multiply_64(a.zw, b)); }
#endif

uint lanes_in(Context c, uint strip) { return min(column_count(c) - strip * LANES, LANES); }

// A strip of the row of `factor` that starts at `index`. For a plain sum, that is the values.
uint4 load_strip(Context c, uint index, uint strip) {
  index += strip * LANES * factor_stride_2(c);
  uint lanes = lanes_in(c, strip);
  if (lanes == LANES && factor_stride_2(c) == 1u) return load_run_factor(c, index).low;
  Packet packet = empty_packet();
  for (uint lane = 0u; lane < lanes; ++lane) {
    packet = with_lane(packet, lane, load_factor(c, index + lane * factor_stride_2(c)), ${bytes}u);
  }
  return packet.low;
}

uint4 with_entry(Context c, uint4 totals, uint entry, uint row, uint strip) {
#if ${is_product}
  uint weight = values_offset(c) + entry * values_stride_0(c) + row * values_stride_1(c);
  uint operands = factor_offset(c) + positions_at(c, entry, last_position(c)) * factor_stride_0(c);
  for (uint k = 0u; k < depth(c); ++k) {
    totals = merged(totals, scaled(load_strip(c, operands + k * factor_stride_1(c), strip),
                                   load_values(c, weight + k * values_stride_2(c))));
  }
  return totals;
#else
  return merged(totals, load_strip(c, factor_offset(c) + entry * factor_stride_0(c), strip));
#endif
}

void store_results(Context c, uint4 totals, uint2 entries, uint strip, uint at) {
  uint word = word_of(at, ${bytes}u);
  uint words = word_of(lanes_in(c, strip), ${bytes}u);
  for (uint k = 0u; k < words; ++k) WORD(c, result, word + k) = component(totals, k);
}
