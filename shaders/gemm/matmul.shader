// result [batch, rows, columns] = left [batch, rows, depth] * right [batch, depth, columns].
// Follows product.shader.

void run(Context c, uint invocation) {
  Place place = place_of(c, invocation);
  if (!is_inside(c, place)) return;

  uint left_first = left_offset(c) + locate(c, left_batch_axes(c), place.batch);
  uint right_first = right_offset(c) + locate(c, right_batch_axes(c), place.batch);
  uint4 right_columns = place.column + lanes_below(columns(c) - place.column);

  Lanes zeros = four_of(zero_sum());
  Tile sums = make_tile(zeros, zeros, zeros, zeros);
  if (is_first(c) == 0u) sums = resumed(c, place, sums);
  sums = accumulate(c, sums, left_lines(c, place, left_first),
                    right_first + right_columns * right_column_stride(c), four_times(1u));
  store_tile(c, place, sums);
}
