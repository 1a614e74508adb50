// Which tiles an invocation has, and where their operands start.

STRUCT(Place) {
  uint batch;
  uint group;
  uint z;
  uint y;
  uint row;     // The first of ALL_ROWS along x.
  uint column;  // The first of the first tile.
  uint band_row;  // That of the band's first invocation, as if the band lay in one line.
  uint in_group;
  uint member;  // Of a team that shares the depth. Only the first takes the bias.
  uint tile;  // Its number among all the tiles of rows.
};

// Neighbouring invocations cover a band a few tiles high, so that they share loads of both factors.
// `nothing` is 0. If the compiler cannot see that, it keeps no register from an earlier call.
INLINED Place place_of(Context c, uint invocation, uint nothing) {
#define ANEW(divisor) (divisor(c) + make_uint2(nothing, 0u))
  invocation += nothing;
  uint stack = invocation >> band_shift(c);
  uint in_band = invocation - (stack << band_shift(c));
  uint band = quotient(stack, ANEW(column_tiles_divisor));
  uint tile = (band << band_shift(c)) + in_band;
  Place place;
  place.in_group = invocation % to_uint(GROUP_SIZE);
  place.tile = tile;
  place.column = ALL_COLUMNS * (stack - band * column_tiles(c));
  place.member = place.batch = place.group = place.y = place.z = 0u;
#if HAS_WINDOW || HAS_BATCHES
  place.z = quotient(tile, ANEW(line_tiles_divisor));
  tile -= place.z * line_tiles(c);
#endif
  place.row = tile * ALL_ROWS;
  place.band_row = (tile - in_band) * ALL_ROWS;
#if HAS_WINDOW
  uint line = place.z;
  place.z = quotient(line, ANEW(height_divisor));
  place.y = line - place.z * height(c);
#endif
#if HAS_BATCHES
  uint matrix = quotient(place.z, ANEW(planes_divisor));
  place.z -= matrix * planes(c);
  place.batch = quotient(matrix, ANEW(groups_divisor));
  place.group = matrix - place.batch * groups(c);
#endif
  return place;
}

#define COLUMN_OF(j) (place.column + to_uint(4 * j))

// Four rows from tile i's first. Past the edge, a tile repeats the last one and drops the result.
INLINED uint4 rows_of(Context c, Place place, uint i) {
  return min(place.row + 4u * i + LANES, four_times(rows(c) - 1u));
}

#if HAS_BATCHES
#if HAS_BATCH_AXES
#define IN_BATCH(name) locate(c, name##_batch_axes(c), place.batch)
#else
#define IN_BATCH(name) (place.batch * name##_batch_stride(c))
#endif
#define IN_GROUP(stride) (place.group * stride(c))
#else
#define IN_BATCH(name) 0u
#define IN_GROUP(stride) 0u
#endif
// The index of the batch's first element in buffer `name`.
#define START_OF(name) (name##_offset(c) + name##_origin(c) + IN_BATCH(name))
// The elements of an array with a value for each of these rows or columns.
#define VALUES_AT(name, lines) \
  FOUR_ELEMENTS(c, name, START_OF(name) + IN_GROUP(name##_group_stride) + (lines) * name##_stride(c))

INLINED uint left_channel(Context c, uint channel) {
#if LEFT_IN_BLOCKS
  return channel * left_lane_stride(c) + quotient(channel, left_block_divisor(c)) * left_block_jump(c);
#else
  return channel * left_lane_stride(c);
#endif
}

// From the first element that the dispatch binds of the result, or of the partial sums.
INLINED uint result_position(Context c, Place place, uint row, uint column) {
  uint channel = first_output(c) + IN_GROUP(group_outputs) + column;
  uint position = result_origin(c) + IN_BATCH(result) + row * result_x_stride(c);
#if HAS_WINDOW
  position += place.y * result_y_stride(c) + place.z * result_z_stride(c);
#endif
#if RESULT_IN_BLOCKS
  position += quotient(channel, result_block_divisor(c)) * result_block_jump(c);
#endif
#if STORES_DOWN
  return position + channel * result_lane_stride(c);
#else
  return position + channel;
#endif
}
