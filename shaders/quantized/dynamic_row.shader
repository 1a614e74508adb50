// RowRounding::Dynamic. Each group quantises its row into shared memory for itself, which costs less
// than the dispatches that would do it once.
#include "elements/float_vectors.shader"
#include "elements/packet.shader"
#include "math/divide_rounded.shader"

#define IS_DYNAMIC
#define CODES_AT (4u * GROUP_SIZE)

// The bits of the largest magnitudes below and above zero, with that of one more.
INLINED uint2 widened_reach(uint2 reach, float x) {
  bool is_negative = float_bits(x) >= kFloatSign;
  return max(reach, make_uint2(is_negative ? magnitude_bits(x) : 0u, is_negative ? 0u : float_bits(x)));
}

uint code_of(float x, float spacing, float zero_point) {
  return to_uint(clamp(divide_rounded_f32(x, spacing) + zero_point, 0.0f, 255.0f));
}

// Returns the bits of the spacing of the codes, and of their zero point.
INLINED uint2 quantize_row(Context c, uint row, uint in_group) {
  uint2 reach = make_uint2(0u, 0u);
  for (uint term = 4u * in_group; term < depth(c); term += 4u * GROUP_SIZE) {
    float4 x = four_of_left(c, row, term, depth(c));
    reach = widened_reach(widened_reach(widened_reach(widened_reach(reach, x.x), x.y), x.z), x.w);
  }
  SHARED_WORD(c, in_group) = reach.x;
  SHARED_WORD(c, GROUP_SIZE + in_group) = reach.y;
  group_barrier();
  for (uint other = 0u; other < GROUP_SIZE; ++other) reach = max(reach, make_uint2(SHARED_WORD(c, other), SHARED_WORD(c, GROUP_SIZE + other)));

  precise float range = bits_float(reach.x) + bits_float(reach.y);
  bool is_finite = max(max(reach.x, reach.y), magnitude_bits(range)) < kFloatInfinity;
  float spacing = divide_exactly_f32(range, 255.0f);
  bool has_codes = is_finite && float_bits(spacing) != 0u;
  float zero_point = has_codes ? to_float(code_of(bits_float(reach.x), spacing, 0.0f)) : 0.0f;
  for (uint term = 4u * in_group; term < ((depth(c) + 15u) & ~15u); term += 4u * GROUP_SIZE) {
    float4 x = four_of_left(c, row, term, depth(c));
    uint word = 0u;
    for (uint i = 0u; has_codes && i < 4u; ++i) word |= code_of(bits_float(component(float4_bits(x), i)), spacing, zero_point) << (8u * i);
    SHARED_WORD(c, CODES_AT + term / 4u) = word;
  }
  group_barrier();
  return make_uint2(is_finite ? float_bits(spacing) : kFloatNan, float_bits(zero_point));
}

INLINED float4 four_codes(Context c, uint term) {
  uint word = SHARED_WORD(c, CODES_AT + term / 4u);
  return make_float4(to_float(word & 255u), to_float((word >> 8u) & 255u), to_float((word >> 16u) & 255u), to_float(word >> 24u));
}
