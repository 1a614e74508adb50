// For GpuCapabilities::float16_arithmetic.
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#define Halves f16vec2
#define bits_halves unpackFloat2x16
#define halves_floats vec2
#define multiply_add_halves fma
