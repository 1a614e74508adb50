#include "math/sine.shader"

float cos_f32(float x) { return nan_unless_finite(x, shifted_sine(x, 1u)); }
