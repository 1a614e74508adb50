// Rows of narrow elements may share a word at their ends; only such words are written atomically.
void store_row(Context c, uint position, Lanes sums, uint count) {
  if (is_last(c) != 0u && count == 4u) {
    store_run_result(c, result_offset(c) + position, rounded(sums));
    return;
  }
  for (uint i = 0u; i < count; ++i) {
    if (is_last(c) != 0u) {
      store_result(c, result_offset(c) + position + i, narrowed(sums.x), false);
    } else {
      store_partial(c, partial_offset(c) + position + i, sum_bits(sums.x), true);
    }
    sums = make_lanes(sums.y, sums.z, sums.w, sums.x);
  }
}
