// From an element's number to its place in a strided view, with no hardware division. Parameters,
// in launch/parameters.hpp, makes the operands.

// For n below 2^31.
uint quotient(uint n, uint2 divisor) { return (mul_hi(n, divisor.x) + n) >> divisor.y; }

STRUCT(Axes) {
  uint stride;       // Of the innermost axis.
  uint2 row_length;  // Its extent, as a divisor.
  uint row_jump;     // Added at the end of each row; 0 if there is only one.
  uint outer_begin;  // The parameters that hold a divisor and a jump for each further axis.
  uint outer_end;
};

INLINED Axes axes_at(Context c, uint position) {
  Axes axes;
  axes.stride = PARAMETER(c, position);
  axes.row_length = make_uint2(PARAMETER(c, position + 1u), PARAMETER(c, position + 2u));
  axes.row_jump = PARAMETER(c, position + 3u);
  axes.outer_begin = PARAMETER_TABLES + PARAMETER(c, position + 4u);
  axes.outer_end = PARAMETER_TABLES + PARAMETER(c, position + 5u);
  return axes;
}

// The distance, modulo 2^32, from the view's first element to its element `number`.
uint locate(Context c, Axes axes, uint number) {
  uint wraps = quotient(number, axes.row_length);
  uint index = number * axes.stride + wraps * axes.row_jump;
  for (uint at = axes.outer_begin; at < axes.outer_end; at += 3u) {
    wraps = quotient(wraps, make_uint2(TABLE_WORD(c, at), TABLE_WORD(c, at + 1u)));
    index += wraps * TABLE_WORD(c, at + 2u);
  }
  return index;
}

// Whether the `lanes` elements from number `first` are all in one row of a view that has `count`.
bool in_one_row(Axes axes, uint first, uint lanes, uint count) {
  uint last = first + lanes - 1u;
  return first < count && last < count &&
         quotient(first, axes.row_length) == quotient(last, axes.row_length);
}
