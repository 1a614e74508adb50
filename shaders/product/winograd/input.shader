// Template: Winograd's transform of the input, of ${type} and ${bytes} bytes. The first
// invocations each measure a line of a tile. The others each give a line of its points, for four channels.
#include "elements/axes.shader"
#include "elements/load_aligned.shader" name=left bytes=${bytes} lanes=4
#include "elements/store_aligned.shader" name=points bytes=${bytes} lanes=4
#include "product/winograd/points.shader"

STRUCT(Corner) {
  uint image;
  uint y;  // Padding before the image has wrapped around.
  uint x;
};

INLINED Corner corner_of(Context c, uint tile) {
  uint stack = quotient(tile, tiles_across_divisor(c));
  uint batch = quotient(stack, tiles_down_divisor(c));
  Corner corner;
  corner.image = left_offset(c) + batch * batch_stride(c);
  corner.y = 4u * (stack - batch * tiles_down(c)) - y_pad(c);
  corner.x = 4u * (tile - stack * tiles_across(c)) - x_pad(c);
  return corner;
}

// A pixel in the padding reads the image's first, and drops it.
INLINED float4 pixel(Context c, Corner corner, uint line, uint k, uint channel) {
  uint y = corner.y + line;
  uint x = corner.x + k;
  bool is_inside = y < height(c) && x < width(c);
  uint at = y * y_stride(c) + x * x_stride(c);
  float4 values = floats_of(load_aligned_left(c, corner.image + channel + (is_inside ? at : 0u)));
  return is_inside ? values : zero_floats();
}

#define FOR_EACH_PIXEL(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5)

// The largest magnitude that each of the line's four windows has, in any channel.
uint4 measure(Context c, Corner corner, uint line) {
#define BEGIN_LARGEST(k) uint m##k = 0u;
#define MEASURE(k) m##k = max(m##k, largest_of(magnitudes_of(pixel(c, corner, line, to_uint(k), channel))));
  FOR_EACH_PIXEL(BEGIN_LARGEST)
  for (uint channel = 0u; channel < 4u * quads(c); channel += 4u) {
    FOR_EACH_PIXEL(MEASURE)
  }
  return max(max(make_uint4(m0, m1, m2, m3), make_uint4(m1, m2, m3, m4)), make_uint4(m2, m3, m4, m5));
}

INLINED void store_point(Context c, uint at, uint point, float4 values) {
#if ${bytes} == 4
  uint4 words = float4_bits(values);
#else
  uint4 words = make_uint4(to_${type}(c, values.x) | (to_${type}(c, values.y) << 16u),
                           to_${type}(c, values.z) | (to_${type}(c, values.w) << 16u), 0u, 0u);
#endif
  store_aligned_points(c, at + point * point_stride(c), make_packet(words, words));
}

// Each point weighs the inputs by the coefficients of the polynomial that is 0 at all the others.
void transform(Context c, Corner corner, uint row, uint channel, uint at) {
  bool is_paired = row - 1u < 4u;
  float own = (row <= 2u ? P : Q) * ((row & 1u) != 0u ? 1.0f : -1.0f);
  float other = row <= 2u ? Q2 : P2;
  float4 paired = make_float4(-own * other, -other, own, 1.0f);
  float4 lone = make_float4(P2 * Q2, -(P2 + Q2), 1.0f, 0.0f);
  float4 weights = is_paired ? paired : lone;
#define BEGIN_SUM(k) float4 d##k = zero_floats();
#define ADD_PIXEL(k) d##k = multiply_add(weights.xxxx, pixel(c, corner, line, to_uint(k), channel), d##k);
  FOR_EACH_PIXEL(BEGIN_SUM)
  uint line = min(row, 1u);
  do {
    FOR_EACH_PIXEL(ADD_PIXEL)
    weights = weights.yzwx;
    line += is_paired ? 1u : 2u;
  } while (line < (is_paired ? 5u : 6u));

  store_point(c, at, 0u, P2 * Q2 * d0 - (P2 + Q2) * d2 + d4);
  store_point(c, at, 5u, P2 * Q2 * d1 - (P2 + Q2) * d3 + d5);
  float4 even = d4 - Q2 * d2;
  float4 odd = P * (d3 - Q2 * d1);
  store_point(c, at, 1u, even + odd);
  store_point(c, at, 2u, even - odd);
  even = d4 - P2 * d2;
  odd = Q * (d3 - P2 * d1);
  store_point(c, at, 3u, even + odd);
  store_point(c, at, 4u, even - odd);
}

void run(Context c, uint invocation) {
  if (invocation >= lines(c) * (quads(c) + 1u)) return;
  bool measures = invocation < lines(c);
  uint number = measures ? 0u : invocation - lines(c);
  uint line = quotient(number, quads_divisor(c));
  uint channel = 4u * (number - line * quads(c));
  line = first_line(c) + (measures ? invocation : line);
  uint tile = line / 6u;
  Corner corner = corner_of(c, tile);
  if (measures) {
    QUAD(c, magnitudes, (magnitudes_offset(c) >> 2u) + line) = measure(c, corner, line % 6u);
  } else {
    transform(c, corner, line % 6u, channel,
              points_offset(c) + 6u * (line % 6u) * point_stride(c) + 4u * quads(c) * tile + channel);
  }
}
