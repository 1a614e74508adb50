// Template: what the softmax and the norm kernels share, for floats of ${type}, which have ${bytes}
// bytes. A float4 holds a packet of terms, or a value for each row of a line; a line of one row has
// its value in every lane.
//
// A row that one team takes is summarised and written in one pass. A longer one takes two. The first
// only saves each chunk's summary. In the second, each team merges all those of its line instead
// of reading the terms, and writes its chunk.
#include "elements/floats.shader"
#include "expression/float_order.shader"
#include "math/bits.shader"
#include "rows/view.shader" name=x bytes=${bytes}
#include "rows/store.shader" name=y bytes=${bytes}

// As on the CPU: see neon/normalize/normalizer.hpp.
STRUCT(Summary) {
  float4 shift;
  float4 sum;
  float4 squares;
  float4 count;
};

float4 splat(float value) { return make_float4(value, value, value, value); }

#define IN_EACH_LANE(function, v) \
  make_float4(function(v.x), function(v.y), function(v.z), function(v.w))

float4 floats_of(Packet packet) {
#if ${bytes} == 4
  return bits_float4(packet.low);
#else
  uint2 words = packet.low.xy;
  uint4 bits = make_uint4(words.x & 0xffffu, words.x >> 16u, words.y & 0xffffu, words.y >> 16u);
  return IN_EACH_LANE(from_${type}, bits);
#endif
}

// Lanes that have no element get those of `padding`.
float4 read_terms(Context c, Item item, Line of, uint term, float4 padding) {
  uint count = lanes_at(c, item, term);
  float4 terms = floats_of(read_x(c, of, term, count));
  if (count == 4u) return terms;
  return make_float4(terms.x, count > 1u ? terms.y : padding.y, count > 2u ? terms.z : padding.z,
                     padding.w);
}

void write_results(Context c, Item item, Line of, uint term, float4 results) {
  uint4 bits = make_uint4(to_${type}(c, results.x), to_${type}(c, results.y), to_${type}(c, results.z),
                          to_${type}(c, results.w));
#if ${bytes} == 2
  bits = make_uint4(bits.x | (bits.y << 16u), bits.z | (bits.w << 16u), 0u, 0u);
#endif
  write_y(c, of, term, lanes_at(c, item, term), make_packet(bits, four_times(0u)));
}

// `a` if either is NaN.
float greater(float a, float b) {
  bool is_above = float_to_key(float_bits(b), FORMAT_f32) > float_to_key(float_bits(a), FORMAT_f32);
  return is_above && magnitude_bits(b) <= kFloatInfinity ? b : a;
}

float4 combine(float4 a, float4 b, bool takes_greater) {
  if (!takes_greater) return a + b;
  return make_float4(greater(a.x, b.x), greater(a.y, b.y), greater(a.z, b.z), greater(a.w, b.w));
}

// From a value for each lane of the packets to one for each row.
float4 per_row(Context c, float4 lanes, bool takes_greater) {
  if (is_across(c) != 0u) return lanes;
  float4 pairs = combine(lanes, lanes.zwxy, takes_greater);
  return combine(pairs.xxxx, pairs.yyyy, takes_greater);
}

// Each value that a kernel shares has an `area` of its own.
uint shared_index(uint area, uint slot, uint lane) { return (4u * area + lane) * GROUP_SIZE + slot; }

void publish(Context c, uint area, uint invocation, float4 value) {
  uint slot = invocation & (GROUP_SIZE - 1u);
  SHARED_WORD(c, shared_index(area, slot, 0u)) = float_bits(value.x);
  if (is_across(c) == 0u) return;
  SHARED_WORD(c, shared_index(area, slot, 1u)) = float_bits(value.y);
  SHARED_WORD(c, shared_index(area, slot, 2u)) = float_bits(value.z);
  SHARED_WORD(c, shared_index(area, slot, 3u)) = float_bits(value.w);
}

float4 published(Context c, uint area, uint slot) {
  uint first = SHARED_WORD(c, shared_index(area, slot, 0u));
  if (is_across(c) == 0u) return splat(bits_float(first));
  return bits_float4(make_uint4(first, SHARED_WORD(c, shared_index(area, slot, 1u)),
                                SHARED_WORD(c, shared_index(area, slot, 2u)),
                                SHARED_WORD(c, shared_index(area, slot, 3u))));
}

#ifdef HAS_SUBGROUPS
INLINED float4 shuffled(Context c, float4 value, uint mask) {
  uint4 bits = float4_bits(value);
  uint first = shuffle_xor(bits.x, mask);
  if (is_across(c) == 0u) return splat(bits_float(first));
  return bits_float4(make_uint4(first, shuffle_xor(bits.y, mask), shuffle_xor(bits.z, mask),
                                shuffle_xor(bits.w, mask)));
}
#endif

// Gives every member of a team the same result. All of a group must call it.
INLINED float4 of_team(Context c, uint area, uint invocation, float4 value, bool takes_greater) {
  uint team_size = 1u << team_shift(c);
  uint agreed = 1u;  // So many neighbours have the same value.
#ifdef HAS_SUBGROUPS
  for (; agreed < min(team_size, SUBGROUP_SIZE); agreed *= 2u) {
    float4 other = shuffled(c, value, agreed);
    bool is_lower = (invocation & agreed) == 0u;
    value = combine(is_lower ? value : other, is_lower ? other : value, takes_greater);
  }
  if (agreed == team_size) return value;
#endif
  publish(c, area, invocation, value);
  group_barrier();
  uint first = invocation & (GROUP_SIZE - team_size);
  float4 result = published(c, area, first);
  for (uint k = agreed; k < team_size; k += agreed) {
    result = combine(result, published(c, area, first + k), takes_greater);
  }
  return result;
}

// A row's summaries lie together, one quad for each chunk.
uint summary_index(Context c, Item item, uint lane, uint chunk) {
  uint row = item.row + min(lane, item.rows - 1u);
  return (summaries_offset(c) >> 2u) + row * chunks_per_row(c) + chunk;
}

Summary read_summary(Context c, Item item, uint chunk) {
  float4 a = bits_float4(QUAD(c, summaries, summary_index(c, item, 0u, chunk)));
  float4 b = bits_float4(QUAD(c, summaries, summary_index(c, item, 1u, chunk)));
  float4 d = bits_float4(QUAD(c, summaries, summary_index(c, item, 2u, chunk)));
  float4 e = bits_float4(QUAD(c, summaries, summary_index(c, item, 3u, chunk)));
  Summary summary;
  summary.shift = make_float4(a.x, b.x, d.x, e.x);
  summary.sum = make_float4(a.y, b.y, d.y, e.y);
  summary.squares = make_float4(a.z, b.z, d.z, e.z);
  summary.count = splat(a.w);
  return summary;
}

void save_summary(Context c, Item item, float4 shift, float4 sum, float4 squares) {
  if (!item.exists || item.member != 0u) return;
  for (uint k = 0u; k < item.rows; ++k) {
    QUAD(c, summaries, summary_index(c, item, k, first_chunk(c) + item.chunk)) =
        make_uint4(component(float4_bits(shift), k), component(float4_bits(sum), k),
                   component(float4_bits(squares), k), float_bits(to_float(item.end - item.begin)));
  }
}

// Loops over the chunks whose summaries this invocation merges.
#define FOR_EACH_SUMMARY(c, item, chunk) \
  for (uint chunk = item.member; chunk < chunks_per_row(c); chunk += 1u << team_shift(c))
