// Minimum and maximum of floats, on their bits. Where floats are exact, comparing them is quicker.
// AT_LEAST and AT_MOST take a bound that is not NaN and wins a tie.
#include "expression/float_order.shader"

#ifdef LAX_FLOATS
uint minimum_f32(uint a, uint b) { return float_minimum(a, b, FORMAT_f32); }
uint maximum_f32(uint a, uint b) { return float_maximum(a, b, FORMAT_f32); }
#define AT_LEAST(x, bound, x_value, bound_value, format) float_maximum(x, bound, format)
#define AT_MOST(x, bound, x_value, bound_value, format) float_minimum(x, bound, format)
#else
#define AT_LEAST(x, bound, x_value, bound_value, format) (x_value <= bound_value ? bound : x)
#define AT_MOST(x, bound, x_value, bound_value, format) (x_value >= bound_value ? bound : x)

// Equal floats differ only in the sign of zero. A NaN in `a` fails every comparison, and so stays.
uint minimum_f32(uint a, uint b) {
  uint least = bits_float(b) < bits_float(a) || float_is_nan(b, FORMAT_f32) ? b : a;
  return bits_float(a) == bits_float(b) ? a | b : least;
}

uint maximum_f32(uint a, uint b) {
  uint most = bits_float(b) > bits_float(a) || float_is_nan(b, FORMAT_f32) ? b : a;
  return bits_float(a) == bits_float(b) ? a & b : most;
}
#endif
