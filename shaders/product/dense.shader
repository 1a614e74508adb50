// Template: adds one tap's terms, of ${bytes} bytes, where the columns of a tile share their input.
#if LEFT_WORDS == 0
#include "elements/load.shader" name=left bytes=${bytes} lanes=4
#define VECTOR_WORDS 1u
#else
#define VECTOR_WORDS to_uint(LEFT_WORDS)
#endif
#define VECTOR_TERMS (VECTOR_WORDS * to_uint(WORD_TERMS))
// Whether a row's next vector is always as far on, so that its index can be kept and stepped.
#define STEPS_EVENLY (LEFT_WORDS > 0 && LEFT_IN_BLOCKS == 0)
#if !HAS_ZERO_POINTS
#define NEEDS_ROW_SUMS 0
#define HAS_COLUMN_SUMS 1
#endif

#define DECLARE_SUMS(i, j) SumTile sums_##i##j;
#define DECLARE_DOWN(i) uint4 row_sums_##i; Words padding_##i;
#define DECLARE_ACROSS(j) uint4 column_sums_##j; uint4 right_##j;
// What a variant does not use, the compiler drops.
STRUCT(State) {
  FOR_EACH_TILE(DECLARE_SUMS)
  FOR_EACH_DOWN(DECLARE_DOWN)
  FOR_EACH_ACROSS(DECLARE_ACROSS)
  uint image;    // The left's first pixel.
  uint channel;  // Its first channel, unless `image` has that.
  uint first_run;  // A run is one tap, or with CARRIES a chunk of one.
  uint end_run;
};

// Rows in the padding read the image's first pixel, and drop it. The low bit of the address marks
// them, since a tile of 4 x 8 leaves no register for a mask. With even steps it counts bytes.
#define ADDRESS_SCALE (STEPS_EVENLY ? ${bytes}u : 2u)

INLINED uint4 pixels_at(Context c, uint image, Tap tap, uint4 x, bool has_masks) {
  uint4 at = (image + tap.line + x * x_input_stride(c)) * ADDRESS_SCALE;
  if (!has_masks) return at;
  uint outside = image * ADDRESS_SCALE + 1u;
  return make_uint4(x.x < tap.width ? at.x : outside, x.y < tap.width ? at.y : outside,
                    x.z < tap.width ? at.z : outside, x.w < tap.width ? at.w : outside);
}

#if LEFT_WORDS == 0
// Terms past the depth are padding.
Words left_vector(Context c, uint address, uint channel, uint vector, Word padding) {
  uint first = vector * VECTOR_TERMS;
  Word word = as_word(load_left(c, address / 2u + left_channel(c, channel + first)));
#if WORD_TERMS > 1
  for (uint i = 1u; i < VECTOR_TERMS; ++i) {
    uint term = load_left(c, address / 2u + left_channel(c, channel + min(first + i, depth(c) - 1u))).x;
    uint filler = padding & element_mask(${bytes}u);
    word |= (first + i < depth(c) ? term : filler) << (i * TERM_BITS);
  }
#endif
  return make_words(word, word, word, word);
}
#else
INLINED Words left_vector(Context c, uint address, uint channel, uint vector, Word padding) {
#if LEFT_IN_BLOCKS
  uint index = (address / 2u + left_channel(c, channel + vector * VECTOR_TERMS)) / VECTOR_TERMS;
#else
  uint index = address / (4u * VECTOR_WORDS);
#endif
#if LEFT_WORDS == 4
  return VECTOR(c, left, index);
#elif LEFT_WORDS == 2
  return VECTOR(c, left, index).xyxy;
#else
  return four_times(VECTOR(c, left, index));
#endif
}
#endif

INLINED Words left_row(Context c, uint address, uint channel, uint vector, Word padding, bool has_masks) {
  Words words = left_vector(c, address, channel, vector, padding);
  Words paddings = make_words(padding, padding, padding, padding);
  bool is_outside = has_masks && (address & 1u) != 0u;
  return is_outside ? paddings : words;
}

// The words of one vector, each for four rows.
INLINED Tile left_words(Context c, uint4 at, uint channel, uint vector, Words padding, bool has_masks) {
  Words first = left_row(c, at.x, channel, vector, padding.x, has_masks);
#if TILE_ROWS == 1
  return transposed(make_tile(first, first, first, first));
#else
  return transposed(make_tile(first, left_row(c, at.y, channel, vector, padding.y, has_masks),
                              left_row(c, at.z, channel, vector, padding.z, has_masks),
                              left_row(c, at.w, channel, vector, padding.w, has_masks)));
#endif
}

INLINED Sums add_row(Sums s, Word a, Words b) {
  return make_sums(add_word(s.x, a, b.x), add_word(s.y, a, b.y), add_word(s.z, a, b.z), add_word(s.w, a, b.w));
}

INLINED SumTile add_outer_product(SumTile sums, Words a, Words b) {
  sums.x = add_row(sums.x, a.x, b);
#if TILE_ROWS == 4
  sums.y = add_row(sums.y, a.y, b);
  sums.z = add_row(sums.z, a.z, b);
  sums.w = add_row(sums.w, a.w, b);
#endif
  return sums;
}

// Sums are of the flipped bytes themselves, so padding is the zero point, which is taken off later.
#if HAS_ZERO_POINTS
INLINED uint4 sums_of_bytes(Words words) {
  return make_uint4(sum_of_bytes(words.x), sum_of_bytes(words.y), sum_of_bytes(words.z), sum_of_bytes(words.w));
}

#define PADDING(i) (((row_zeros(c, place, to_uint(i)) & 0xffu) * 0x01010101u) ^ LEFT_FLIP)
#define FLIP(a) a ^= LEFT_FLIP;
#else
#define sums_of_bytes(words) four_times(0u)
#define PADDING(i) ZERO_WORDS
#define FLIP(a)
#endif

#if CARRIES
// There are no registers for the totals, so each invocation has words of shared memory.
#define CARRIED(k) SHARED_WORD(c, at + (k) * to_uint(GROUP_SIZE))
#define CARRIED_ROW(k) make_words(CARRIED(k), CARRIED((k) + 1u), CARRIED((k) + 2u), CARRIED((k) + 3u))
#define CARRIED_AT(i, j) (place.in_group + (to_uint(i) * ALL_COLUMNS + to_uint(4 * j)) * 4u * to_uint(GROUP_SIZE))

INLINED void set_carried(Context c, uint at, uint k, Words row) {
  CARRIED(k) = row.x;
  CARRIED(k + 1u) = row.y;
  CARRIED(k + 2u) = row.z;
  CARRIED(k + 3u) = row.w;
}

INLINED void begin_carried(Context c, uint at, Tile totals) {
  set_carried(c, at, 0u, totals.x);
  set_carried(c, at, 4u, totals.y);
  set_carried(c, at, 8u, totals.z);
  set_carried(c, at, 12u, totals.w);
}

INLINED void carry(Context c, uint at, SumTile sums) {
  set_carried(c, at, 0u, plus(CARRIED_ROW(0u), totals_of(sums.x)));
  set_carried(c, at, 4u, plus(CARRIED_ROW(4u), totals_of(sums.y)));
  set_carried(c, at, 8u, plus(CARRIED_ROW(8u), totals_of(sums.z)));
  set_carried(c, at, 12u, plus(CARRIED_ROW(12u), totals_of(sums.w)));
}

INLINED Tile carried(Context c, uint at) {
  return make_tile(CARRIED_ROW(0u), CARRIED_ROW(4u), CARRIED_ROW(8u), CARRIED_ROW(12u));
}

#define BEGIN_SUMS(i, j) begin_carried(c, CARRIED_AT(i, j), first_totals(c, place, to_uint(i), COLUMN_OF(j)));
#define CLEAR(i, j) state.sums_##i##j = zero_sums();
#define CARRY(i, j) carry(c, CARRIED_AT(i, j), state.sums_##i##j);
#elif defined(MOST_WORDS)
#define BEGIN_SUMS(i, j) state.sums_##i##j = zero_sums();
#else
#define BEGIN_SUMS(i, j) state.sums_##i##j = as_sums(first_totals(c, place, to_uint(i), COLUMN_OF(j)));
#endif
#define BEGIN_DOWN(i) state.row_sums_##i = four_times(0u); state.padding_##i = PADDING(i);
#define BEGIN_ACROSS(j)                   \
  state.column_sums_##j = four_times(0u); \
  state.right_##j = right_columns(c, START_OF(right) + IN_GROUP(right_group_stride), COLUMN_OF(j));

INLINED State begin(Context c, Place place) {
  State state;
  FOR_EACH_TILE(BEGIN_SUMS)
  FOR_EACH_DOWN(BEGIN_DOWN)
  FOR_EACH_ACROSS(BEGIN_ACROSS)
  state.image = START_OF(left);
  state.channel = first_channel(c) + IN_GROUP(group_inputs);
#if !LEFT_IN_BLOCKS
  state.image += left_channel(c, state.channel);
  state.channel = 0u;
#endif
  state.first_run = 0u;
  state.end_run = runs(c);
  return state;
}

#if HAS_WINDOW
#define X_OF(i) (tap.x + (to_uint(4 * i) + LANES) * x_stride(c))
#else
#define X_OF(i) rows_of(c, place, to_uint(i))
#endif
#define FIND_LEFT(i) uint4 at_##i = pixels_at(c, state.image, tap, X_OF(i), has_masks) + vector * LEFT_STEP;
#define LOAD_LEFT(i) Tile words_##i = left_words(c, at_##i, state.channel, vector, state.padding_##i, has_masks);
#define TAKE_LEFT(i)               \
  Words a_##i = words_##i.x;       \
  words_##i = moved_up(words_##i); \
  FLIP(a_##i)                      \
  if (NEEDS_ROW_SUMS != 0) state.row_sums_##i += sums_of_bytes(a_##i);
#define LEFT_STEP (!STEPS_EVENLY ? 0u : VECTOR_TERMS > 1u ? 4u * VECTOR_WORDS : 4u * left_lane_stride(c))
#define STEP_LEFT(i) at_##i += LEFT_STEP;
#if RIGHT_IN_QUADS
#define RIGHT_WORDS(j) right_words(c, right_at + to_uint(j), word)
#else
#define RIGHT_WORDS(j) right_words(c, state.right_##j + tap.weights, vector * VECTOR_WORDS + word)
#endif
#define LOAD_RIGHT(j)            \
  Words b_##j = RIGHT_WORDS(j); \
  if (HAS_COLUMN_SUMS == 0) state.column_sums_##j += sums_of_bytes(b_##j);
#define MULTIPLY(i, j) state.sums_##i##j = add_outer_product(state.sums_##i##j, a_##i, b_##j);
#define ADD_WORD { FOR_EACH_DOWN(TAKE_LEFT) FOR_EACH_ACROSS(LOAD_RIGHT) FOR_EACH_TILE(MULTIPLY) ++word; }

// Loops test at their ends. Otherwise Mesa copies the sums at their heads, and then spills them.
INLINED State add_chunk(Context c, Place place, State state, Tap tap, uint chunk, bool has_masks) {
#if CARRIES
  uint vector = chunk * (MOST_WORDS / VECTOR_WORDS);
  uint end = min(vector + MOST_WORDS / VECTOR_WORDS, vectors(c));
#elif IS_TEAM
  uint vector = place.member * share(c);
  uint end = min(vector + share(c), vectors(c));
  if (vector >= end) return state;
#else
  uint vector = 0u;
  uint end = vectors(c);
#endif
  FOR_EACH_DOWN(FIND_LEFT)
#if RIGHT_IN_QUADS
  uint4 right_at = state.right_0 + RIGHT_UNITS(tap.weights) + vector * VECTOR_WORDS * RIGHT_STEP;
#endif
  do {
    uint word = 0u;
    FOR_EACH_DOWN(LOAD_LEFT)
    FOR_EACH_WORD(ADD_WORD)
    FOR_EACH_DOWN(STEP_LEFT)
#if RIGHT_IN_QUADS
    right_at += VECTOR_WORDS * RIGHT_STEP;
#endif
  } while (++vector < end);
  return state;
}

#if HAS_WINDOW
// One loop, since the counters of three would take the registers that the tile needs.
INLINED State add_window(Context c, Place place, State state, bool has_masks) {
  uint first_x = x_origin(c) + place.row * x_stride(c);
  uint first_y = y_origin(c) + place.y * y_stride(c);
  uint first_z = z_origin(c) + place.z * z_stride(c);
  uint first_line = first_z * z_input_stride(c) + first_y * y_input_stride(c);
  uint image = state.image;
  if (!has_masks) {
    state.image += first_line + first_x * x_input_stride(c);
    first_line = first_x = 0u;
  }
  uint next = state.first_run;
  do {
    uint number = CARRIES != 0 ? next * chunks_reciprocal(c) >> 20u : next;
    uint line = number * x_taps_reciprocal(c) >> 20u;
    uint i = line * y_taps_reciprocal(c) >> 20u;
    uint j = line - i * y_taps(c);
    uint k = number - line * x_taps(c);
    uint z = i * z_dilation(c);
    uint y = j * y_dilation(c);
    Tap tap;
    tap.line = first_line + z * z_input_stride(c) + y * y_input_stride(c);
    tap.width = below_or_zero(first_y + y, below_or_zero(first_z + z, z_extent(c), y_extent(c)), x_extent(c));
    tap.x = first_x + k * x_dilation(c);
    tap.weights = i * z_weight_stride(c) + j * y_weight_stride(c) + k * x_weight_stride(c);
    state = add_chunk(c, place, state, tap, next - number * chunks(c), has_masks);
  } while (++next < state.end_run);
  state.image = image;
  return state;
}
#else
INLINED State add_window(Context c, Place place, State state, bool has_masks) {
  Tap tap;
  tap.line = tap.x = tap.width = tap.weights = 0u;
  return add_chunk(c, place, state, tap, state.first_run, false);
}
#endif

#if HAS_ZERO_POINTS
// The sum of (a - za) * (b - zb) is that of a * b, less zb * (sum of a - n * za), less za * sum of b.
INLINED Tile less_zero_points(Context c, Place place, Tile t, uint i, uint column, uint4 row_sums,
                              uint4 column_sums) {
#if HAS_COLUMN_SUMS  // Of the whole depth, so only the first dispatch takes them.
  uint matrix = quotient(IN_BATCH(right) + IN_GROUP(right_group_stride), column_words_divisor(c));
  uint at = right_offset(c) + first_sum(c) + matrix + first_column(c) + min(column, real_columns(c) - 1u);
  if (IS_FIRST && place.member == 0u) column_sums = QUAD(c, right, at >> 2u);
#endif
  uint4 down = row_zeros(c, place, i);
  uint4 across = column_zeros(c, place, column);
  if (place.member == 0u) row_sums -= padded_terms(c) * down;
  return make_tile(t.x - row_sums.x * across - down.x * column_sums,
                   t.y - row_sums.y * across - down.y * column_sums,
                   t.z - row_sums.z * across - down.z * column_sums,
                   t.w - row_sums.w * across - down.w * column_sums);
}
#define CORRECTED(t, i, j) \
  less_zero_points(c, place, t, to_uint(i), COLUMN_OF(j), state.row_sums_##i, state.column_sums_##j)
#else
#define CORRECTED(t, i, j) t
#endif

#if CARRIES
#define TOTALS_OF(i, j) CORRECTED(carried(c, CARRIED_AT(i, j)), i, j)
#elif defined(MOST_WORDS)
#define TOTALS_OF(i, j) \
  CORRECTED(with_sums(first_totals(c, place, to_uint(i), COLUMN_OF(j)), state.sums_##i##j), i, j)
#else
#define TOTALS_OF(i, j) CORRECTED(as_totals(state.sums_##i##j), i, j)
#endif
