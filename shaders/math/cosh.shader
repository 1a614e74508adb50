#include "math/hyperbolic.shader"

float cosh_f32(float x) { return keep_nan(x, half_sum_of_exps(x, 1.0f)); }
