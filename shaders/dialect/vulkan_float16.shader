// For GpuCapabilities::float16_storage.
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#define HAS_FLOAT16_STORAGE
#define unpack_float16(word) vec2(unpackFloat2x16(word))
#define float16_bits(x) packFloat2x16(f16vec2(float16_t(x), 0.0hf))
