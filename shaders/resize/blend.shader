// Weighs the taps of each output in the order of core/kernels/resampling.hpp. ${source} and ${result} name
// the elements' types.
#include "elements/floats.shader"
#include "math/bits.shader"
#include "resize/taps.shader"

float from_u8(uint bits) { return to_float(bits); }
float from_i8(uint bits) { return to_float(to_int(bits << 24u) >> 24); }

// Only the outside value can be infinite, or NaN, which gives 0.
uint to_byte(float x, float lowest) {
  if (magnitude_bits(x) > kFloatInfinity) return 0u;
  float finite = flip_sign(magnitude_up_to(x, 256.0f), float_bits(x));
  return to_uint(to_int(rint(clamp(finite, lowest, lowest + 255.0f)))) & 0xffu;
}
uint to_u8(Context c, float x) { return to_byte(x, 0.0f); }
uint to_i8(Context c, float x) { return to_byte(x, -128.0f); }

float4 blend_rows(Context c, uint y, uint4 index, uint4 wanted) {
  precise float4 sum = bits_float4(four_times(0u));
  for (uint tap = 0u; tap < row_taps(c); ++tap) {
    uint row = row_entry(c, 2u * tap, y);
    if (row == kNoTap) break;
    uint4 bits = load_four(c, index + row * row_step(c), wanted);
    precise float4 term = make_float4(from_${source}(bits.x), from_${source}(bits.y),
                                      from_${source}(bits.z), from_${source}(bits.w)) *
                          bits_float(row_entry(c, 2u * tap + 1u, y));
    sum = tap == 0u ? term : sum + term;
  }
  return sum;
}

void run(Context c, uint invocation) {
  if (invocation >= invocations(c)) return;
  Outputs outputs = outputs_of(c, invocation);
  uint taps = row_entry(c, 0u, outputs.y) == kNoTap ? 0u : column_taps(c);
  uint4 bits = outside_bits(c);
  for (uint tap = 0u; tap < taps; ++tap) {
    uint4 column = column_entries(c, 2u * tap, outputs.x);
    uint4 wanted = mask_of_taps(column);
    precise float4 term = blend_rows(c, outputs.y, outputs.origin + column * column_step(c), wanted) *
                          bits_float4(column_entries(c, 2u * tap + 1u, outputs.x));
    precise float4 sum = tap == 0u ? term : bits_float4(bits) + term;
    bits = chosen(wanted, float4_bits(sum), bits);
  }
  float4 sums = bits_float4(bits);
  bits = make_uint4(to_${result}(c, sums.x), to_${result}(c, sums.y), to_${result}(c, sums.z),
                    to_${result}(c, sums.w));
  store_four(c, outputs.index, bits, four_times(0u), outputs.count);
}
