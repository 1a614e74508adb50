// For GpuCapabilities::dot_products.
#ifdef HAS_ARM_DOT
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
// A function, since Clang makes of as_char4(constant) a vector that SPIR-V cannot hold.
__attribute__((always_inline)) uint dot_bytes(uint a, uint b) { return as_uint(arm_dot(as_char4(a), as_char4(b))); }
#else
#define dot_bytes(a, b) as_uint(dot_4x8packed_ss_int(a, b))
#endif
