// The sums that one invocation keeps in registers: TILE_ROWS rows, 1 or 4, of four columns.
// Elements have ELEMENT_BYTES. If they are floats, FROM_FLOAT_BITS and TO_FLOAT_BITS convert them.
#include "elements/floats.shader"
#include "elements/int64.shader"
#include "elements/packet.shader"

#define TILE_HEIGHT to_uint(TILE_ROWS)

// A Sum is a float32 or a wrapping integer, and Lanes are four of them.
#if defined(FROM_FLOAT_BITS)
#define Sum float
#define Lanes float4
#define make_lanes make_float4
Sum widened(uint2 element) { return FROM_FLOAT_BITS(element.x); }
uint2 narrowed(Sum sum) { return make_uint2(TO_FLOAT_BITS(sum), 0u); }
Sum bits_sum(uint2 bits) { return bits_float(bits.x); }
uint2 sum_bits(Sum sum) { return make_uint2(float_bits(sum), 0u); }
Sum add_product(Sum sum, Sum a, Sum b) { return multiply_add(a, b, sum); }
#elif ELEMENT_BYTES < 8
#define Sum uint
#define Lanes uint4
#define make_lanes make_uint4
Sum widened(uint2 element) { return element.x; }
uint2 narrowed(Sum sum) { return make_uint2(sum & element_mask(to_uint(ELEMENT_BYTES)), 0u); }
Sum bits_sum(uint2 bits) { return bits.x; }
uint2 sum_bits(Sum sum) { return make_uint2(sum, 0u); }
Sum add_product(Sum sum, Sum a, Sum b) { return sum + a * b; }
#else
#define Sum uint2
STRUCT(Lanes) {
  Sum x;
  Sum y;
  Sum z;
  Sum w;
};
Lanes make_lanes(Sum x, Sum y, Sum z, Sum w) {
  Lanes lanes;
  lanes.x = x;
  lanes.y = y;
  lanes.z = z;
  lanes.w = w;
  return lanes;
}
Sum widened(uint2 element) { return element; }
uint2 narrowed(Sum sum) { return sum; }
Sum bits_sum(uint2 bits) { return bits; }
uint2 sum_bits(Sum sum) { return sum; }
Sum add_product(Sum sum, Sum a, Sum b) { return add_64(sum, multiply_64(a, b)); }
#endif

Sum zero_sum() { return bits_sum(make_uint2(0u, 0u)); }
Lanes four_of(Sum sum) { return make_lanes(sum, sum, sum, sum); }

// 0, 1, 2, 3, but below `count`: past an edge, a tile repeats its last line and drops the result.
uint4 lanes_below(uint count) { return min(make_uint4(0u, 1u, 2u, 3u), four_times(count - 1u)); }

// 1 for each position that is below `extent`. Padding before the input has wrapped around.
uint4 are_below(uint4 positions, uint extent) {
  return make_uint4(positions.x < extent ? 1u : 0u, positions.y < extent ? 1u : 0u,
                    positions.z < extent ? 1u : 0u, positions.w < extent ? 1u : 0u);
}

STRUCT(Tile) {
  Lanes row0;
  Lanes row1;
  Lanes row2;
  Lanes row3;
};

Tile make_tile(Lanes row0, Lanes row1, Lanes row2, Lanes row3) {
  Tile tile;
  tile.row0 = row0;
  tile.row1 = row1;
  tile.row2 = row2;
  tile.row3 = row3;
  return tile;
}

Tile transposed(Tile t) {
  return make_tile(make_lanes(t.row0.x, t.row1.x, t.row2.x, t.row3.x),
                   make_lanes(t.row0.y, t.row1.y, t.row2.y, t.row3.y),
                   make_lanes(t.row0.z, t.row1.z, t.row2.z, t.row3.z),
                   make_lanes(t.row0.w, t.row1.w, t.row2.w, t.row3.w));
}

Lanes add_scaled(Lanes sums, Sum factor, Lanes terms) {
  return make_lanes(add_product(sums.x, factor, terms.x), add_product(sums.y, factor, terms.y),
                    add_product(sums.z, factor, terms.z), add_product(sums.w, factor, terms.w));
}

Tile add_outer_product(Tile sums, Lanes column, Lanes row) {
  sums.row0 = add_scaled(sums.row0, column.x, row);
#if TILE_ROWS == 4
  sums.row1 = add_scaled(sums.row1, column.y, row);
  sums.row2 = add_scaled(sums.row2, column.z, row);
  sums.row3 = add_scaled(sums.row3, column.w, row);
#endif
  return sums;
}
