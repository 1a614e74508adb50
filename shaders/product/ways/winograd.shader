// Template: Winograd's last pass, on elements of ${bytes} bytes. An invocation has one line of one
// of its tiles, which it sums directly if the transforms would lose too much.
#include "elements/load_aligned.shader" name=points bytes=${bytes} lanes=4
#include "product/winograd/points.shader"

// The error follows the tile's largest input, so no output's own window may be far smaller.
INLINED bool is_outlier(Context c, Place place, uint tile, uint line) {
  uint4 everywhere = four_times(0u);
  uint4 windows = four_times(0u);
  for (uint k = 0u; k < 6u; ++k) {
    uint4 own = QUAD(c, magnitudes, (magnitudes_offset(c) >> 2u) + 6u * tile + k);
    everywhere = max(everywhere, own);
    windows = k - line < 3u ? max(windows, own) : windows;
  }
  uint4 real = if_below(place.row + LANES, rows(c), windows, windows.xxxx);
  uint least = min(min(real.x, real.y), min(real.z, real.w));
  uint largest = largest_of(everywhere);
  return largest > float_bits(LARGEST_INPUT) || bits_float(largest) > CONTRAST * bits_float(least);
}

INLINED Words with_bias(Words bias, float4 sums) { return float4_bits(bits_float4(bias) + sums); }

// Each point counts with its power of the output's position.
INLINED Tile interpolated(Context c, Place place, uint tile, uint line) {
  float p = line == 0u ? 1.0f : line == 1u ? P : line == 2u ? P2 : P * P2;
  float q = line == 0u ? 1.0f : line == 1u ? Q : line == 2u ? Q2 : Q * Q2;
#define BEGIN_SUM(k) float4 m##k = zero_floats();
#define ADD_POINT(k) \
  m##k += weight * floats_of(load_aligned_points(c, at + (6u * row + to_uint(k)) * point_stride(c)));
#define FOR_EACH_POINT(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5)
  FOR_EACH_POINT(BEGIN_SUM)
  uint at = points_offset(c) + tile * tile_stride(c) + first_column(c) + place.column;
  uint row = min(line, 1u);
  do {
    float weight = row - 1u >= 4u ? 1.0f : row <= 2u ? p : q;
    weight = (line & ~row & 1u) != 0u ? -weight : weight;
    FOR_EACH_POINT(ADD_POINT)
  } while (++row < (line == 3u ? 6u : 5u));
  Words bias = first_totals(c, place, 0u, place.column).x;
  return make_tile(with_bias(bias, m0 + (m1 + m2) + (m3 + m4)),
                   with_bias(bias, P * (m1 - m2) + Q * (m3 - m4)),
                   with_bias(bias, P2 * (m1 + m2) + Q2 * (m3 + m4)),
                   with_bias(bias, P * P2 * (m1 - m2) + Q * Q2 * (m3 - m4) + m5));
}

// A weight that is not finite shows here, and so does a point that has overflowed.
INLINED bool is_finite_tile(Tile t) {
  uint4 most = max(max(t.x & 0x7fffffffu, t.y & 0x7fffffffu), max(t.z & 0x7fffffffu, t.w & 0x7fffffffu));
  return largest_of(most) < 0x7f800000u;
}

void run(Context c, uint invocation) {
  Place place = place_of(c, invocation, 0u);
  if (place.tile >= row_tiles(c)) return;
  uint y = first_line(c) + place.y;
  uint tile = first_tile(c) + place.batch * batch_tiles(c) + y / 4u * tiles_across(c) + place.row / 4u;
  Totals totals;
  totals.tile_00 = interpolated(c, place, tile, y % 4u);
  if (!is_finite_tile(totals.tile_00) || is_outlier(c, place, tile, y % 4u))
    totals = finished(c, place, summed(c, place));
  store_all(c, place, totals);
}
