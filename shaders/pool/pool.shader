// An invocation pools four neighbours of an output row, which is [W, lanes]. It takes the taps in
// row-major order, with lanes or without, so the bits are the same. Positions count from the first
// input that is bound; those before it wrap to above the extent. Padding is a term of 0.
//
// maximum.shader or average.shader comes first, and gives term_of(), combined() and finished().

STRUCT(Pooled) {
  uint4 value;
  uint4 position;  // Of the first maximum, if FINDS_POSITION.
};

uint4 terms_at(Context c, uint4 line, uint4 x) {
  uint4 inside = mask_below(x, four_times(x_extent(c)));
  uint4 bits = load_four(c, line + x * x_step(c), inside);
  return inside & make_uint4(term_of(c, bits.x), term_of(c, bits.y), term_of(c, bits.z),
                             term_of(c, bits.w));
}

// The terms of the next four outputs but three, which takes one load.
uint4 slid(Context c, uint4 terms, uint line, uint x) {
  uint last = x < x_extent(c) ? term_of(c, load_source(c, line + x * x_step(c)).x) : 0u;
  return make_uint4(terms.y, terms.z, terms.w, last);
}

// With `slide` at 1 or 2, a tap's terms are those of the tap that many before, moved along by one.
Pooled pool_line(Context c, Pooled pooled, uint4 line, uint4 x, uint4 line_position) {
  uint4 last = four_times(0u);
  uint4 before_last = last;
  for (uint tap = 0u; tap < x_taps(c); ++tap, x += x_dilation(c)) {
    uint4 terms;
    if (slide(c) != 0u && tap >= slide(c)) {
      terms = slid(c, slide(c) == 1u ? last : before_last, line.w, x.w);
    } else {
      terms = terms_at(c, line, x);
    }
    before_last = last;
    last = terms;
#if FINDS_POSITION
    pooled.position = chosen(mask_below(pooled.value, terms),
                             line_position + x * x_position_step(c), pooled.position);
#endif
    pooled.value = combined(pooled.value, terms);
  }
  return pooled;
}

// `start` and `x` are those of the windows' first taps.
Pooled pool_window(Context c, Pooled pooled, uint channel, uint2 start, uint4 x, uint4 lane) {
  for (uint i = 0u; i < z_taps(c); ++i) {
    uint z = start.x + i * z_dilation(c);
    for (uint j = 0u; j < y_taps(c) && z < z_extent(c); ++j) {
      uint y = start.y + j * y_dilation(c);
      if (y >= y_extent(c)) continue;
      uint line = channel + z * z_step(c) + y * y_step(c);
      uint position = first_position(c) + z * z_position_step(c) + y * y_position_step(c);
      pooled = pool_line(c, pooled, line + lane * lane_step(c), x, position + lane);
    }
  }
  return pooled;
}

void run(Context c, uint invocation) {
  if (invocation >= invocations(c)) return;
  uint row = quotient(invocation, fours_divisor(c));
  uint first = (invocation - row * fours(c)) * 4u;
  uint plane = quotient(row, y_outputs_divisor(c));
  uint channel = quotient(plane, z_outputs_divisor(c));
  uint y = row - plane * y_outputs(c);
  uint z = plane - channel * z_outputs(c);
  uint4 x = four_quotients(four_from(first), lanes_divisor(c));

  Pooled pooled;
  pooled.value = four_times(0u);
  pooled.position = four_times(~0u);
#if RESUMES
  uint saved = (partial_offset(c) + locate(c, partial_rows(c), row) + 2u * first) >> 2u;
  if (is_first(c) == 0u) {
    pooled.value = QUAD(c, partial, saved);
    pooled.position = QUAD(c, partial, saved + 1u);
  }
#endif
  pooled = pool_window(c, pooled, source_offset(c) + locate(c, channels(c), channel),
                       make_uint2(z_origin(c) + z * z_stride(c), y_origin(c) + y * y_stride(c)),
                       x_origin(c) + x * x_stride(c), four_from(first) - x * lanes(c));
#if RESUMES
  if (is_last(c) == 0u) {
    QUAD(c, partial, saved) = pooled.value;
    QUAD(c, partial, saved + 1u) = pooled.position;
    return;
  }
#endif

  uint index = result_offset(c) + locate(c, result_rows(c), row) + first;
#if FINDS_POSITION
  uint4 is_missing = mask_below(pooled.value, four_times(1u));
  store_four(c, index, pooled.position, is_missing, row_length(c) - first);
#else
  store_four(c, index, finished(c, pooled.value, z, y, x), four_times(0u), row_length(c) - first);
#endif
}
