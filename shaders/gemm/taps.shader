// Template: walks a convolution's taps for one tile. For each, ${add}() is called as accumulate()
// is, with one more argument, of type ${Extra}. Follows product.shader.

// Adds the taps along x, for the input's line (z, y).
Tile add_line(Context c, Tile sums, uint4 weights, uint image, uint z, uint y, uint4 x,
              ${Extra} extra) {
  uint line = z * z_input_stride(c) + y * y_input_stride(c);
  uint width = z < z_extent(c) && y < y_extent(c) ? x_extent(c) : 0u;
  for (uint tap = 0u; tap < x_taps(c); ++tap) {
    // Lanes in the padding read the image's first pixel, and drop it.
    uint4 keep = are_below(x, width);
    sums = ${add}(c, sums, weights, image + keep * (line + x * x_input_stride(c)), keep, extra);
    weights += x_weight_stride(c);
    x += x_dilation(c);
  }
  return sums;
}

// Adds all the taps, for the four pixels whose first tap is at (z, y, x).
Tile add_window(Context c, Tile sums, uint4 weights, uint image, uint z, uint y, uint4 x,
                ${Extra} extra) {
  for (uint i = 0u; i < z_taps(c); ++i) {
    for (uint j = 0u; j < y_taps(c); ++j) {
      sums = add_line(c, sums, weights + (i * z_weight_stride(c) + j * y_weight_stride(c)), image,
                      z + i * z_dilation(c), y + j * y_dilation(c), x, extra);
    }
  }
  return sums;
}

Tile add_taps(Context c, Place place, Tile sums, ${Extra} extra) {
  uint4 weights = left_lines(c, place, left_offset(c) + locate(c, left_batch_axes(c), place.batch));
  uint image = right_offset(c) + locate(c, right_batch_axes(c), place.batch);
  uint plane = quotient(place.line, height_divisor(c));
  uint z = z_origin(c) + plane * z_stride(c);
  uint y = y_origin(c) + (place.line - plane * height(c)) * y_stride(c);
  uint4 x = x_origin(c) + (place.column + lanes_below(columns(c) - place.column)) * x_stride(c);
  return add_window(c, sums, weights, image, z, y, x, extra);
}
