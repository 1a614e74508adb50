// Float32 on its bits. Vulkan's arithmetic may assume that NaN, infinity and -0 never occur, and
// either API may flush subnormals, so the elementary functions handle all four here.
#define kFloatSign 0x80000000u
#define kFloatInfinity 0x7f800000u
#define kFloatNan 0x7fc00000u
#define kFloatOne 0x3f800000u
#define kFloatSmallestNormal 0x00800000u
#define kFloatFraction 0x007fffffu

// Magnitudes order as their bits do, with NaN above infinity.
uint magnitude_bits(float x) { return float_bits(x) & ~kFloatSign; }

bool sign_bit_is_set(float x) { return float_bits(x) >= kFloatSign; }

// |x|, or `limit` if that is less or x is NaN.
float magnitude_up_to(float x, float limit) {
  return bits_float(min(magnitude_bits(x), float_bits(limit)));
}

// -y if bit 31 of `flip` is set, or else y.
float flip_sign(float y, uint flip) { return bits_float(float_bits(y) ^ (flip & kFloatSign)); }

// y, unless x is NaN.
float keep_nan(float x, float y) { return magnitude_bits(x) > kFloatInfinity ? x : y; }

// y, or NaN if |x| is above `limit` or x is NaN.
float nan_above(float x, uint limit, float y) {
  return magnitude_bits(x) > limit ? bits_float(kFloatNan) : y;
}

// f(x) from y = f(|x|), for an odd f of slope 1 at zero. NaN and tiny values are their own result.
float extend_odd(float x, float y) {
  uint tiny = 0x39800000u;  // 2^-12
  return magnitude_bits(x) - tiny > kFloatInfinity - tiny ? x : flip_sign(y, float_bits(x));
}

// For n from -126 to 127.
float power_of_two(int n) { return bits_float(to_uint(n + 127) << 23); }

// The bits that a finite, non-zero magnitude would have if exponents had no lower limit.
int normalised_bits(uint magnitude) {
  return magnitude >= kFloatSmallestNormal ? to_int(magnitude)
                                           : to_int(float_bits(to_float(magnitude))) - (149 << 23);
}

// y * 2^n for a positive normal y. It overflows to infinity, and rounds to subnormals and to zero.
float scale_by_power_of_two(float y, int n) {
  uint bits = float_bits(y);
  int exponent = to_int(bits >> 23) + n;
  if (exponent > 0) return bits_float(exponent < 255 ? bits + (to_uint(n) << 23) : kFloatInfinity);

  uint significand = (bits & kFloatFraction) | kFloatSmallestNormal;
  uint shift = to_uint(min(1 - exponent, 25));
  uint ties_to_even = (1u << (shift - 1u)) - 1u + ((significand >> shift) & 1u);
  return bits_float((significand + ties_to_even) >> shift);
}
