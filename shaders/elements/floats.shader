// Between the three float types, as bits, and float32. Narrowing rounds to nearest even. Without
// float16 storage, nothing here depends on how a driver treats subnormals, infinities or NaN.

float from_f32(uint bits) { return bits_float(bits); }
uint to_f32(Context c, float x) { return float_bits(x); }

float from_bf16(uint bits) { return bits_float(bits << 16u); }

uint to_bf16(Context c, float x) {
  uint bits = float_bits(x);
  if ((bits & 0x7fffffffu) > 0x7f800000u) return (bits >> 16u) | 0x40u;
  return (bits + 0x7fffu + ((bits >> 16u) & 1u)) >> 16u;
}

#ifdef HAS_FLOAT16_STORAGE
float from_f16(uint bits) { return unpack_float16(bits).x; }
#else
float from_f16(uint bits) {
  uint magnitude = bits & 0x7fffu;
  uint rebiased = (magnitude << 13u) + (magnitude < 0x7c00u ? 0x38000000u : 0x70000000u);
  uint subnormal = float_bits(to_float(magnitude) * bits_float(0x33800000u));  // Times 2^-24.
  return bits_float(((bits & 0x8000u) << 16u) | (magnitude < 0x400u ? subnormal : rebiased));
}

uint float16_bits(float x) {
  uint magnitude = float_bits(x) & 0x7fffffffu;
  uint smallest_normal = 0x38800000u;
  uint subnormal = to_uint(rint(bits_float(min(magnitude, smallest_normal)) * 16777216.0f));
  uint normal = (magnitude - 0x38000000u + 0xfffu + ((magnitude >> 13u) & 1u)) >> 13u;
  uint rounded = magnitude < smallest_normal ? subnormal : min(normal, 0x7c00u);
  return ((float_bits(x) >> 16u) & 0x8000u) | (magnitude > 0x7f800000u ? 0x7e00u : rounded);
}
#endif

#ifdef WATCHES_OVERFLOW
#define kLeastFloat16Overflow 0x477ff000u  // 65,520
void report_overflow(Context c) { ATOMIC_OR(c, overflows, 0u, 1u); }
#endif

uint to_f16(Context c, float x) {
#ifdef WATCHES_OVERFLOW
  uint magnitude = float_bits(x) & 0x7fffffffu;
  if (magnitude - kLeastFloat16Overflow < 0x7f800000u - kLeastFloat16Overflow) report_overflow(c);
#endif
  return float16_bits(x);
}
