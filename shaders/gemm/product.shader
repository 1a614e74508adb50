// Template: shared by matmul and convolution. Buffers `left` and `right`, of ${bytes}-byte elements
// read by ${left} and ${right} access, give tiles of `result`, whose rows ${store}.shader writes.
// Where the host has cut the depth, the sums wait in `partial`, which is laid out like `result`.
#define SCALARS 0
#define ALONG_DEPTH 1
#define ACROSS_LINES 2
#define ELEMENT_BYTES ${bytes}
#include "elements/axes.shader"
#include "elements/load.shader" name=partial bytes=${sum_bytes} lanes=4
#include "elements/store.shader" name=partial bytes=${sum_bytes} lanes=4
#include "elements/store.shader" name=result bytes=${result_bytes} lanes=4
#include "gemm/factor.shader" name=left bytes=${bytes} access=${left}
#include "gemm/factor.shader" name=right bytes=${bytes} access=${right}

// Where an invocation's tile starts. A line is a run of columns of the result: a matrix has one,
// and an image has one for each row of pixels.
STRUCT(Place) {
  uint batch;
  uint row;
  uint line;
  uint column;
};

// Neighbouring invocations cover a band a few tiles high, so that a group shares loads of both
// factors through the cache.
Place place_of(Context c, uint invocation) {
  uint stack = quotient(invocation, band_tiles_divisor(c));
  uint line = quotient(stack, column_tiles_divisor(c));
  uint band = quotient(line, lines_divisor(c));
  Place place;
  place.batch = quotient(band, bands_divisor(c));
  place.row = (invocation + (band - place.batch * bands(c) - stack) * band_tiles(c)) *
              (TILE_HEIGHT * TILES_DOWN);
  place.line = line - band * lines(c);
  place.column = (stack - line * column_tiles(c)) * (4u * TILES_ACROSS);
  return place;
}

bool is_inside(Context c, Place place) { return place.batch < batches(c) && place.row < rows(c); }

// The index of each of the tile's rows in `left`, whose first row is at `first`.
uint4 left_lines(Context c, Place place, uint first) {
  return first + (place.row + lanes_below(rows(c) - place.row)) * left_row_stride(c);
}

// Zero in the lanes whose `keep` is 0, whatever they held.
Lanes kept(Lanes lanes, uint4 keep) {
  return make_lanes(keep.x != 0u ? lanes.x : zero_sum(), keep.y != 0u ? lanes.y : zero_sum(),
                    keep.z != 0u ? lanes.z : zero_sum(), keep.w != 0u ? lanes.w : zero_sum());
}

// Adds the products along the depth of four lines of each factor.
Tile accumulate(Context c, Tile sums, uint4 left_at, uint4 right_at, uint4 keep_right) {
  uint left_step = left_depth_stride(c);
  uint right_step = right_depth_stride(c);
  uint remaining = depth(c);
#if ${left} == ALONG_DEPTH || ${right} == ALONG_DEPTH
  for (; remaining >= 4u; remaining -= 4u) {
    Tile a = four_steps_left(c, left_at, left_step);
    Tile b = four_steps_right(c, right_at, right_step);
    sums = add_outer_product(sums, a.row0, kept(b.row0, keep_right));
    sums = add_outer_product(sums, a.row1, kept(b.row1, keep_right));
    sums = add_outer_product(sums, a.row2, kept(b.row2, keep_right));
    sums = add_outer_product(sums, a.row3, kept(b.row3, keep_right));
    left_at += 4u * left_step;
    right_at += 4u * right_step;
  }
#endif
  for (; remaining > 0u; --remaining) {
    Lanes row = kept(step_right(c, right_at), keep_right);
    sums = add_outer_product(sums, step_left(c, left_at), row);
    left_at += left_step;
    right_at += right_step;
  }
  return sums;
}

// From the first element of `result`, or of `partial`, to the tile's.
uint result_position(Context c, Place place) {
  return locate(c, result_batch_axes(c), place.batch) + place.row * result_row_stride(c) +
         locate(c, result_line_axes(c), place.line) + place.column;
}

// The sums that the dispatch before this one left. Here and in the stores, rows and lanes move up
// in turn, because indexing by a variable would move them to memory. Loops keep the program short.
Tile resumed(Context c, Place place, Tile sums) {
  uint first = partial_offset(c) + result_position(c, place);
  uint last_row = min(rows(c) - place.row, TILE_HEIGHT) - 1u;
  uint4 across = lanes_below(columns(c) - place.column);
  for (uint i = 0u; i < 4u; ++i) {
    uint4 at = first + min(i, last_row) * result_row_stride(c) + across;
    Lanes row = make_lanes(bits_sum(load_partial(c, at.x)), bits_sum(load_partial(c, at.y)),
                           bits_sum(load_partial(c, at.z)), bits_sum(load_partial(c, at.w)));
    sums = make_tile(sums.row1, sums.row2, sums.row3, row);
  }
  return sums;
}

Packet rounded(Lanes sums) {
  Packet packet = with_lane(empty_packet(), 0u, narrowed(sums.x), ${bytes}u);
  packet = with_lane(packet, 1u, narrowed(sums.y), ${bytes}u);
  packet = with_lane(packet, 2u, narrowed(sums.z), ${bytes}u);
  return with_lane(packet, 3u, narrowed(sums.w), ${bytes}u);
}

#include "gemm/${store}.shader" bytes=${result_bytes}

void store_tile(Context c, Place place, Tile sums) {
  uint position = result_position(c, place);
  for (uint i = min(rows(c) - place.row, TILE_HEIGHT); i > 0u; --i) {
    store_row(c, position, sums.row0, min(columns(c) - place.column, 4u));
    sums = make_tile(sums.row1, sums.row2, sums.row3, sums.row0);
    position += result_row_stride(c);
  }
}
