#include "math/sine.shader"

float sin_f32(float x) { return nan_unless_finite(x, extend_odd(x, shifted_sine(x, 0u))); }
