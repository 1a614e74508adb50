// Template: store_row() where a fused map makes ${bytes}-byte results of the finished sums. It
// follows fusion/mapped.shader, and `mapped_first` is the number of the first element of `result`.
void store_row(Context c, uint position, Lanes sums, uint count) {
  if (is_last(c) == 0u) {
    for (uint i = 0u; i < count; ++i) {
      store_partial(c, partial_offset(c) + position + i, sum_bits(sums.x), true);
      sums = make_lanes(sums.y, sums.z, sums.w, sums.x);
    }
    return;
  }
  uint first = mapped_first(c) + position;
  Packet results = mapped(c, first, first + count, rounded(sums));
  if (count == 4u) {
    store_run_result(c, result_offset(c) + position, results);
    return;
  }
  for (uint i = 0u; i < count; ++i) {
    store_result(c, result_offset(c) + position + i, lane_of(results, i, ${bytes}u), false);
  }
}
