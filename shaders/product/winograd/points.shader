// What both of Winograd's transforms share. The points are 0, +P, -P, +Q, -Q and infinity.
#include "elements/floats.shader"
#include "elements/packet.shader"

#define P2 (P * P)
#define Q2 (Q * Q)

INLINED float4 zero_floats() { return make_float4(0.0f, 0.0f, 0.0f, 0.0f); }

INLINED float4 floats_of(Packet four) {
#if ELEMENT_BYTES == 4
  return bits_float4(four.low);
#else
  float2 low = unpack_float16(four.low.x);
  float2 high = unpack_float16(four.low.y);
  return make_float4(low.x, low.y, high.x, high.y);
#endif
}

// As bits, which order magnitudes and put NaN above them all.
INLINED uint4 magnitudes_of(float4 values) { return float4_bits(values) & 0x7fffffffu; }
INLINED uint largest_of(uint4 v) { return max(max(v.x, v.y), max(v.z, v.w)); }
