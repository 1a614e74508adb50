// A span is SPAN terms of a row, within one block. Rounded, it is a quad of bytes for each 16, and
// then one with the bits of its scale and of its bytes' sum. Beside 4-bit codes, the even and the odd
// terms of eight take turns.
#include "elements/axes.shader"
#include "math/bits.shader"

#define SPAN_QUADS (SPAN / 16u + 1u)

// The factor that rounds the span's block, and its scale.
INLINED float2 rounding_of(Context c, uint row, uint span) {
  uint first = quotient(span * (SPAN / 16u), block_slices_divisor(c)) * block_slices(c) * 16u;
  uint largest = 0u;
  for (uint term = first; term < min(first + block_slices(c) * 16u, depth(c)); term += 4u) {
    uint4 x = float4_bits(four_of_left(c, row, term, depth(c))) & ~kFloatSign;
    largest = max(max(largest, max(x.x, x.y)), max(x.z, x.w));
  }
  // Below 2^-119 the factor or the scale would be out of range, so that counts as zeros.
  bool is_rounded = largest >= 0x04000000u && largest < kFloatInfinity;
  float scale = bits_float(largest) * (1.0f / 127.0f);
  return make_float2(is_rounded ? 1.0f / scale : 0.0f, largest < kFloatInfinity ? scale : bits_float(kFloatNan));
}

INLINED uint word_of(float a, float b, float e, float f) {
  return (to_uint(to_int(rint(a))) & 255u) | (to_uint(to_int(rint(b))) & 255u) << 8u |
         (to_uint(to_int(rint(e))) & 255u) << 16u | to_uint(to_int(rint(f))) << 24u;
}

INLINED uint2 round_eight(Context c, uint row, uint term, float factor) {
  if (float_bits(factor) == 0u || term >= depth(c)) return make_uint2(0u, 0u);
  float4 a = four_of_left(c, row, term, depth(c)) * factor;
  float4 b = four_of_left(c, row, term + 4u, depth(c)) * factor;
  if (BITS == 4u) return make_uint2(word_of(a.x, a.z, b.x, b.z), word_of(a.y, a.w, b.y, b.w));
  return make_uint2(word_of(a.x, a.y, a.z, a.w), word_of(b.x, b.y, b.z, b.w));
}

// STORE_ROUNDED(c, at, words) takes each quad.
INLINED void round_span(Context c, uint row, uint span, uint at) {
  float2 rounding = rounding_of(c, row, span);
  int sum = 0;
  for (uint part = 0u; part < SPAN / 16u; ++part) {
    uint2 low = round_eight(c, row, span * SPAN + 16u * part, rounding.x);
    uint2 high = round_eight(c, row, span * SPAN + 16u * part + 8u, rounding.x);
    sum += to_int(dot_bytes(low.x, 0x01010101u) + dot_bytes(low.y, 0x01010101u) + dot_bytes(high.x, 0x01010101u) + dot_bytes(high.y, 0x01010101u));
    STORE_ROUNDED(c, at + part, make_uint4(low.x, low.y, high.x, high.y));
  }
  STORE_ROUNDED(c, at + SPAN / 16u, make_uint4(float_bits(rounding.y), float_bits(to_float(sum)), 0u, 0u));
}
