// The terms of an average are the bits of float32 numbers. ${type} names the elements' type.
#include "elements/floats.shader"
#include "math/divide.shader"

uint term_of(Context c, uint bits) { return float_bits(from_${type}(bits)); }

uint4 combined(uint4 a, uint4 b) {
  precise float4 sum = bits_float4(a) + bits_float4(b);
  return float4_bits(sum);
}

// How many taps of the window that starts at `start` lie before `limit`.
uint taps_before(uint start, uint limit, uint window, uint2 dilation) {
  return limit > start ? min(quotient(limit - start - 1u, dilation) + 1u, window) : 0u;
}

// `counted` is the range of positions that count, from the start of the first output's window.
float taps_counted(uint start, uint2 counted, uint window, uint2 dilation) {
  return to_float(taps_before(start, counted.y, window, dilation) -
                  taps_before(start, counted.x, window, dilation));
}

uint mean_of(Context c, uint sum, float lines, uint x) {
  precise float count =
      lines * taps_counted(x * x_stride(c), x_counted(c), x_window(c), x_dilation_divisor(c));
  return to_${type}(c, divide_f32(bits_float(sum), count));
}

uint4 finished(Context c, uint4 sums, uint z, uint y, uint4 x) {
  precise float lines =
      taps_counted(z * z_stride(c), z_counted(c), z_window(c), z_dilation_divisor(c)) *
      taps_counted(y * y_stride(c), y_counted(c), y_window(c), y_dilation_divisor(c));
  return make_uint4(mean_of(c, sums.x, lines, x.x), mean_of(c, sums.y, lines, x.y),
                    mean_of(c, sums.z, lines, x.z), mean_of(c, sums.w, lines, x.w));
}
