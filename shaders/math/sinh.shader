#include "math/hyperbolic.shader"

float sinh_f32(float x) { return extend_odd(x, half_sum_of_exps(x, -1.0f)); }
