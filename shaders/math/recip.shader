#include "math/divide.shader"

float recip_f32(float x) { return divide_f32(1.0f, x); }
