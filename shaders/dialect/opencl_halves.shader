// For GpuCapabilities::float16_arithmetic.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define Halves half2
#define bits_halves(word) as_half2(word)
#define halves_floats(x) convert_float2(x)
#define multiply_add_halves(a, b, c) mad(a, b, c)
