// A group of 16 has four rows of one head of keys, one chunk of the keys, and a slab of 64 columns
// of the values. In each block of 64 keys a member first scores four of them. The weights then go
// through shared memory, and each member sums four columns. A component of a vector is a row, but in
// the sums it is a column.
#include "attention/softmax.shader"
#include "elements/axes.shader"
#include "elements/float_vectors.shader"
#include "elements/packet.shader"

#define TEAM 16u
#define BLOCK 64u
// Shared memory has fours, with a word for each row. What the loops over keys seldom need waits
// there, since a G610 has too few registers for it.
#define QUERY_ROWS_AT 0u
#define MASK_ROWS_AT 4u
#define BEGINS_AT 8u
#define ENDS_AT 12u
#define PLACES_AT 16u
#define KEYS_AT 20u  // One word, as the next three are.
#define VALUES_AT 21u
#define FIRST_ROW_AT 22u
#define FIRST_COLUMN_AT 23u
#define RAISED_AT 24u  // For each member, as the next two are.
#define LARGEST_AT (RAISED_AT + 4u * TEAM)
#define TOTALS_AT (LARGEST_AT + 4u * TEAM)
#define WEIGHTS_AT (TOTALS_AT + 4u * TEAM)  // For each key.

INLINED uint4 larger_scores(uint4 a, uint4 b) {
  return make_uint4(larger_score(a.x, b.x), larger_score(a.y, b.y), larger_score(a.z, b.z), larger_score(a.w, b.w));
}

INLINED float4 weights_of(uint4 scores, uint4 largest) {
  return make_float4(weight_of(scores.x, largest.x), weight_of(scores.y, largest.y),
                     weight_of(scores.z, largest.z), weight_of(scores.w, largest.w));
}

INLINED uint4 shared_four(Context c, uint at) {
  return make_uint4(SHARED_WORD(c, at), SHARED_WORD(c, at + 1u), SHARED_WORD(c, at + 2u), SHARED_WORD(c, at + 3u));
}

INLINED void share_four(Context c, uint at, uint4 words) {
  SHARED_WORD(c, at) = words.x;
  SHARED_WORD(c, at + 1u) = words.y;
  SHARED_WORD(c, at + 2u) = words.z;
  SHARED_WORD(c, at + 3u) = words.w;
}

// One end of a row's span, within the box's keys and then within [first, last].
uint span_end(Context c, uint batch, uint query, uint which, uint first, uint last) {
#if HAS_SPANS
  uint key = WORD(c, spans, spans_offset(c) + batch * spans_batch_step(c) + query * spans_row_step(c) + which * spans_step(c));
  return clamp(key >= kFloatSign ? 0u : key, first_key(c) + first, first_key(c) + last) - first_key(c);
#else
  return which == 0u ? first : last;
#endif
}

uint score_of(Context c, float product, uint key, uint begin, uint end, uint mask_row) {
  if (key < begin || key >= end) return kHidden;
  precise float score = product * bits_float(factor(c));
#if HAS_SOFTCAP
  score = tanh_f32(score) * bits_float(softcap(c));
#endif
#if MASK_BYTES == 1
  if (load_mask(c, mask_row + key * mask_step(c)).x == 0u) return kHidden;
#elif MASK_BYTES == 4
  uint bias = WORD(c, mask, mask_row + key * mask_step(c));
  if (bias > SWALLOWING_BIAS && bias <= kHidden) return bias;
  score += bits_float(bias);
#endif
  return float_bits(score);
}

INLINED uint4 scores_of(Context c, float4 products, uint key) {
  uint4 begins = shared_four(c, BEGINS_AT);
  uint4 ends = shared_four(c, ENDS_AT);
  uint4 mask_rows = shared_four(c, MASK_ROWS_AT);
  return make_uint4(score_of(c, products.x, key, begins.x, ends.x, mask_rows.x), score_of(c, products.y, key, begins.y, ends.y, mask_rows.y),
                    score_of(c, products.z, key, begins.z, ends.z, mask_rows.z), score_of(c, products.w, key, begins.w, ends.w, mask_rows.w));
}

INLINED uint last_end(Context c) {
  uint4 ends = shared_four(c, ENDS_AT);
  return max(max(ends.x, ends.y), max(ends.z, ends.w));
}

// Rows past the last repeat it, and are not stored.
INLINED void describe_row(Context c, uint batch, uint key_head, uint chunk, uint row) {
  uint own = row & 3u;
  uint number = min(row, row_count(c) - 1u);
  uint query = quotient(number, group_divisor(c));
  uint head = number + (key_head - query) * group(c);
  uint first = chunk * chunk_keys(c);
  uint last = min(first + chunk_keys(c), key_count(c));
  SHARED_WORD(c, QUERY_ROWS_AT + own) = queries_offset(c) + batch * queries_batch_step(c) + head * queries_head_step(c) + query * queries_row_step(c);
#if MASK_BYTES
  SHARED_WORD(c, MASK_ROWS_AT + own) = mask_offset(c) + batch * mask_batch_step(c) + head * mask_head_step(c) + query * mask_row_step(c);
#else
  SHARED_WORD(c, MASK_ROWS_AT + own) = 0u;
#endif
  SHARED_WORD(c, BEGINS_AT + own) = span_end(c, batch, query, 0u, first, last);
  SHARED_WORD(c, ENDS_AT + own) = span_end(c, batch, query, 1u, first, last);
  SHARED_WORD(c, PLACES_AT + own) = result_offset(c) + batch * result_batch_step(c) + chunk * (width(c) + 2u) + head * result_head_step(c) + query * result_row_step(c);
}

// A chunk's partial result is its sums, and then its largest score and its total.
void store_row(Context c, uint at, uint column, float4 sums, uint largest, float total) {
  uint4 words = float4_bits(sums);
  if (is_partial(c) == 0u) {
    words = make_uint4(mean_of(c, sums.x, total), mean_of(c, sums.y, total), mean_of(c, sums.z, total), mean_of(c, sums.w, total));
  } else if (column == 0u) {
    WORD(c, result, at + width(c)) = largest;
    WORD(c, result, at + width(c) + 1u) = float_bits(total);
  }
  for (uint i = 0u; i < 4u && column + i < width(c); ++i) WORD(c, result, at + column + i) = component(words, i);
}

// Of the four rows with two keys, which are TEAM apart. They go to `at` in shared memory.
INLINED void multiply_keys(Context c, uint first_key_row, uint second_key_row, uint at) {
  uint4 query_rows = shared_four(c, QUERY_ROWS_AT);
  float4 firsts = four_floats(0.0f);
  float4 seconds = firsts;
  for (uint term = 0u; term < depth(c); term += 4u) {
    float4 first = four_of_keys(c, first_key_row, term, depth(c));
    float4 second = four_of_keys(c, second_key_row, term, depth(c));
    float4 q0 = four_of_queries(c, query_rows.x, term, depth(c));
    float4 q1 = four_of_queries(c, query_rows.y, term, depth(c));
    float4 q2 = four_of_queries(c, query_rows.z, term, depth(c));
    float4 q3 = four_of_queries(c, query_rows.w, term, depth(c));
    firsts = make_float4(add_products(q0, first, firsts.x), add_products(q1, first, firsts.y),
                         add_products(q2, first, firsts.z), add_products(q3, first, firsts.w));
    seconds = make_float4(add_products(q0, second, seconds.x), add_products(q1, second, seconds.y),
                          add_products(q2, second, seconds.z), add_products(q3, second, seconds.w));
  }
  share_four(c, at, float4_bits(firsts));
  share_four(c, at + 4u * TEAM, float4_bits(seconds));
}

void run(Context c, uint invocation) {
  uint member = invocation & (TEAM - 1u);
  uint in_tiles = quotient(invocation / TEAM, slabs_divisor(c));
  uint in_heads = quotient(in_tiles, tiles_divisor(c));
  uint first_row = 4u * (in_tiles - in_heads * tiles(c));
  uint in_chunks = quotient(in_heads, key_heads_divisor(c));
  uint head = in_heads - in_chunks * key_heads(c);
  uint batch = quotient(in_chunks, chunks_divisor(c));
  uint chunk = in_chunks - batch * chunks(c);

  if (member < 4u) describe_row(c, batch, head, chunk, first_row + member);
  if (member == 0u) {
    SHARED_WORD(c, KEYS_AT) = keys_offset(c) + batch * keys_batch_step(c) + head * keys_head_step(c);
    SHARED_WORD(c, VALUES_AT) = values_offset(c) + batch * values_batch_step(c) + head * values_head_step(c);
    SHARED_WORD(c, FIRST_ROW_AT) = first_row;
    SHARED_WORD(c, FIRST_COLUMN_AT) = (invocation / TEAM - in_tiles * slabs(c)) * BLOCK;
  }
  share_four(c, LARGEST_AT + 4u * member, four_times(kHidden));
  share_four(c, TOTALS_AT + 4u * member, four_times(0u));
  group_barrier();
  uint4 begins = shared_four(c, BEGINS_AT);

  float4 sums0 = four_floats(0.0f);
  float4 sums1 = sums0;
  float4 sums2 = sums0;
  float4 sums3 = sums0;
  for (uint block = min(min(begins.x, begins.y), min(begins.z, begins.w)); block < last_end(c); block += BLOCK) {
    uint count = min(BLOCK, last_end(c) - block);
    // Others may still be reading the last block's weights.
    group_barrier();
    for (uint key = member; key < count; key += 2u * TEAM) {
      uint keys_at = SHARED_WORD(c, KEYS_AT);
      multiply_keys(c, keys_at + (block + key) * keys_row_step(c), keys_at + (block + min(key + TEAM, count - 1u)) * keys_row_step(c), WEIGHTS_AT + 4u * key);
    }
    uint4 raised = shared_four(c, LARGEST_AT + 4u * member);
    for (uint key = member; key < count; key += TEAM) {
      uint4 scores = scores_of(c, bits_float4(shared_four(c, WEIGHTS_AT + 4u * key)), block + key);
      share_four(c, WEIGHTS_AT + 4u * key, scores);
      raised = larger_scores(raised, scores);
    }
    share_four(c, RAISED_AT + 4u * member, raised);
    group_barrier();

    for (uint other = 0u; other < min(TEAM, count); ++other) raised = larger_scores(raised, shared_four(c, RAISED_AT + 4u * other));
    float4 factors = weights_of(shared_four(c, LARGEST_AT + 4u * member), raised);
    share_four(c, LARGEST_AT + 4u * member, raised);
    float4 totals = bits_float4(shared_four(c, TOTALS_AT + 4u * member)) * factors;
    for (uint key = member; key < count; key += TEAM) {
      float4 weights = weights_of(shared_four(c, WEIGHTS_AT + 4u * key), raised);
      share_four(c, WEIGHTS_AT + 4u * key, float4_bits(weights));
      totals += weights;
    }
    share_four(c, TOTALS_AT + 4u * member, float4_bits(totals));
    group_barrier();

    sums0 *= factors.x;
    sums1 *= factors.y;
    sums2 *= factors.z;
    sums3 *= factors.w;
    uint values_at = SHARED_WORD(c, VALUES_AT);
    uint column = SHARED_WORD(c, FIRST_COLUMN_AT) + 4u * member;
    for (uint key = 0u; key < count && column < width(c); ++key) {
      float4 weights = bits_float4(shared_four(c, WEIGHTS_AT + 4u * key));
      float4 terms = four_of_values(c, values_at + (block + key) * values_row_step(c), column, width(c));
      sums0 = multiply_add_four(four_floats(weights.x), terms, sums0);
      sums1 = multiply_add_four(four_floats(weights.y), terms, sums1);
      sums2 = multiply_add_four(four_floats(weights.z), terms, sums2);
      sums3 = multiply_add_four(four_floats(weights.w), terms, sums3);
    }
  }

  float4 totals = four_floats(0.0f);
  for (uint other = 0u; other < TEAM; ++other) totals += bits_float4(shared_four(c, TOTALS_AT + 4u * other));
  uint4 largest = shared_four(c, LARGEST_AT + 4u * member);
  uint4 places = shared_four(c, PLACES_AT);
  uint column = SHARED_WORD(c, FIRST_COLUMN_AT) + 4u * member;
  uint rows_left = row_count(c) - SHARED_WORD(c, FIRST_ROW_AT);
  store_row(c, places.x, column, sums0, largest.x, totals.x);
  if (rows_left > 1u) store_row(c, places.y, column, sums1, largest.y, totals.y);
  if (rows_left > 2u) store_row(c, places.z, column, sums2, largest.z, totals.z);
  if (rows_left > 3u) store_row(c, places.w, column, sums3, largest.w, totals.w);
}
