// Tiles of sums of 8-bit `left` and `right`, less `left_zero` and `right_zero`. Follows
// product.shader, for int32 results. Each side's `flip` makes its bytes unsigned, which leaves
// their differences as they were.

// Mali multiplies floats four times as fast as integers. A product is at most 255 * 255, so every
// sum of this many is below 2^24, and exact in float32 however it is ordered or fused.
#define EXACT_TERMS 256u

// Of the tile's four rows and four columns, flipped.
STRUCT(Zeros) {
  uint4 rows;
  uint4 columns;
};

STRUCT(FloatTile) {
  float4 row0;
  float4 row1;
  float4 row2;
  float4 row3;
};

#define BYTE(c, name, index) (WORD(c, name, (index) >> 2u) >> (((index) & 3u) * 8u))
#define FOUR_BYTES(c, name, at, flip)                                           \
  ((make_uint4(BYTE(c, name, at.x), BYTE(c, name, at.y), BYTE(c, name, at.z), \
               BYTE(c, name, at.w)) ^ flip) & 0xffu)
// Sixteen steps of four lines: row k of the tile has word k of each line.
#define FOUR_QUADS(c, name, at)                                                \
  transposed(make_tile(QUAD(c, name, at.x >> 4u), QUAD(c, name, at.y >> 4u), \
                       QUAD(c, name, at.z >> 4u), QUAD(c, name, at.w >> 4u)))

Zeros zeros_of(Context c, Place place) {
  uint4 left_at = left_zero_offset(c) + locate(c, left_zero_axes(c), place.batch) +
                  (place.row + lanes_below(rows(c) - place.row)) * left_zero_stride(c);
  uint4 right_at = right_zero_offset(c) + locate(c, right_zero_axes(c), place.batch) +
                   (place.column + lanes_below(columns(c) - place.column)) * right_zero_stride(c);
  Zeros zeros;
  zeros.rows = FOUR_BYTES(c, left_zero, left_at, left_flip(c));
  zeros.columns = FOUR_BYTES(c, right_zero, right_at, right_flip(c));
  return zeros;
}

Tile first_sums(Context c, Place place) {
  Tile sums = make_tile(four_times(0u), four_times(0u), four_times(0u), four_times(0u));
  if (is_first(c) == 0u) sums = resumed(c, place, sums);
  return sums;
}

float4 low_bytes(uint4 words) {
  return make_float4(to_float(words.x & 0xffu), to_float(words.y & 0xffu),
                     to_float(words.z & 0xffu), to_float(words.w & 0xffu));
}

uint4 as_integers(float4 sums) {
  return make_uint4(to_uint(to_int(sums.x)), to_uint(to_int(sums.y)), to_uint(to_int(sums.z)),
                    to_uint(to_int(sums.w)));
}

FloatTile add_low_bytes(FloatTile sums, uint4 left_words, uint4 right_words, Zeros zeros) {
  float4 column = low_bytes(left_words) - low_bytes(zeros.rows);
  float4 row = low_bytes(right_words) - low_bytes(zeros.columns);
  sums.row0 = multiply_add(column.xxxx, row, sums.row0);
#if TILE_ROWS == 4
  sums.row1 = multiply_add(column.yyyy, row, sums.row1);
  sums.row2 = multiply_add(column.zzzz, row, sums.row2);
  sums.row3 = multiply_add(column.wwww, row, sums.row3);
#endif
  return sums;
}

FloatTile add_words(Context c, FloatTile sums, uint4 left_words, uint4 right_words, Zeros zeros) {
  left_words ^= left_flip(c);
  right_words ^= right_flip(c);
  sums = add_low_bytes(sums, left_words, right_words, zeros);
  sums = add_low_bytes(sums, left_words >> 8u, right_words >> 8u, zeros);
  sums = add_low_bytes(sums, left_words >> 16u, right_words >> 16u, zeros);
  return add_low_bytes(sums, left_words >> 24u, right_words >> 24u, zeros);
}

// Adds `terms`, a multiple of 4 up to EXACT_TERMS, from lines of aligned quads.
Tile add_quads(Context c, Tile sums, uint4 left_at, uint4 right_at, uint4 keep, Zeros zeros,
               uint terms) {
  FloatTile part;
  part.row0 = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
  part.row1 = part.row0;
  part.row2 = part.row0;
  part.row3 = part.row0;
  for (uint done = 0u; done < terms; done += 16u) {
    Tile a = FOUR_QUADS(c, left, left_at);
    Tile b = FOUR_QUADS(c, right, right_at);
    part = add_words(c, part, a.row0, b.row0, zeros);
    if (done + 4u < terms) part = add_words(c, part, a.row1, b.row1, zeros);
    if (done + 8u < terms) part = add_words(c, part, a.row2, b.row2, zeros);
    if (done + 12u < terms) part = add_words(c, part, a.row3, b.row3, zeros);
    left_at += 16u;
    right_at += 16u;
  }
  return make_tile(sums.row0 + kept(as_integers(part.row0), keep),
                   sums.row1 + kept(as_integers(part.row1), keep),
                   sums.row2 + kept(as_integers(part.row2), keep),
                   sums.row3 + kept(as_integers(part.row3), keep));
}

// Adds the products along the depth of four lines of each factor, in the columns whose `keep` is 1.
// The first `quad_terms` of them lie in quads.
Tile add_products(Context c, Tile sums, uint4 left_at, uint4 right_at, uint4 keep, Zeros zeros) {
  for (uint done = 0u; done < quad_terms(c); done += EXACT_TERMS) {
    sums = add_quads(c, sums, left_at + done, right_at + done, keep, zeros,
                     min(quad_terms(c) - done, EXACT_TERMS));
  }
  for (uint k = quad_terms(c); k < depth(c); ++k) {
    uint4 column_at = left_at + k * left_depth_stride(c);
    uint4 row_at = right_at + k * right_depth_stride(c);
    sums = add_outer_product(sums, FOUR_BYTES(c, left, column_at, left_flip(c)) - zeros.rows,
                             kept(FOUR_BYTES(c, right, row_at, right_flip(c)) - zeros.columns, keep));
  }
  return sums;
}
