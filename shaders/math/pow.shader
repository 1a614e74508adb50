// x^y as 2^(y log2 x). That magnifies the logarithm's error up to 100 times, which float32 cannot
// absorb without a fused multiply-add, so this works in fixed point. Within 2 ULP, and exact where
// the result is a whole number below 2^24.
#include "elements/int64.shader"
#include "expression/float_arithmetic.shader"
#include "math/bits.shader"

#define kSqrtHalfWord 0xb504f334u

#define FIXED_2(k, i, x, rest) (k[i] + mul_hi(x, k[i + 1] + mul_hi(x, rest)))
#define FIXED_4(k, i, x, rest) FIXED_2(k, i, x, FIXED_2(k, i + 2, x, rest))

// n / d in units of 2^-32, for n < d < 2^26: 16 bits at a time.
uint fixed_quotient(uint n, uint d) {
  precise float inverse = 65536.0f / to_float(d);
  uint high = to_uint(to_float(n) * inverse);
  int rest = to_int((n << 16u) - high * d);
  return (high << 16u) + to_uint(to_int(rint(to_float(rest) * inverse)));
}

// |log2 x| in units of 2^-56, from the bits of a finite x above zero. With x = 2^n m and m between
// sqrt(1/2) and sqrt(2), s is |m - 1| / (m + 1), scaled up to keep 32 bits however small it is.
uint2 fixed_log2(uint x) {
  // In units of 2^-32: log2((1 + s) / (1 - s)) = 4 s P(s^2).
  const uint kLog2Series[6] = {0xb8aa3b29u, 0x3d8e13b8u, 0x24eed8a2u, 0x1a61762au, 0x1484b13du,
                               0x10c9a84au};
  uint2 parts = split_magnitude(x);
  bool is_halved = parts.x > kSqrtHalfWord;
  int n = to_int(parts.y) - (is_halved ? 126 : 127);
  uint one = 1u << 24u;
  uint m = parts.x >> (is_halved ? 8u : 7u);
  uint distance_to_one = is_halved ? one - m : m - one;
  uint scaling = clz(distance_to_one | 1u) - clz(m + one);
  if ((distance_to_one << scaling) >= m + one) scaling -= 1u;
  uint s = fixed_quotient(distance_to_one << scaling, m + one);

  uint square = mul_hi(s >> scaling, s >> scaling);
  uint series = FIXED_4(kLog2Series, 0, square, FIXED_2(kLog2Series, 4, square, 0u));
  uint2 of_m = shift_right_64(make_uint2(s * series, mul_hi(s, series)), 6u + scaling);
  uint2 whole = make_uint2(0u, to_uint(max(n, -n)) << 24u);
  return n != 0 && (n > 0) == is_halved ? subtract_64(whole, of_m) : add_64(whole, of_m);
}

// The bits of |x|^y, for operands that are finite and not zero, and |x| other than 1.
uint ordinary_power(uint x, uint y, bool is_below_one) {
  // In units of 2^-32: 2^f = 1 + f P(f).
  const uint kExp2Series[10] = {0xb17217f8u, 0x3d7f7bffu, 0x0e35846cu, 0x0276556eu, 0x00576200u,
                                0x000a1849u, 0x0000ffe6u, 0x0000162cu, 0x000001b5u, 0x0000001eu};
  uint2 logarithm = fixed_log2(x);
  uint zeros = clz_64(logarithm);
  logarithm = shift_left_64(logarithm, zeros);
  uint2 factor = split_magnitude(y);
  uint2 product = add_64(make_uint2(logarithm.y * factor.x, mul_hi(logarithm.y, factor.x)),
                         make_uint2(mul_hi(logarithm.x, factor.x), 0u));
  // Now in units of 2^-32. The shortest shift leaves 256 or more, which is out of range anyway.
  uint2 exponent = shift_right_64(product, to_uint(clamp(to_int(150u + zeros - factor.y), 22, 63)));
  if (is_below_one) exponent = negate_64(exponent);

  uint f = exponent.x;
  uint tail = FIXED_4(kExp2Series, 4, f, FIXED_2(kExp2Series, 8, f, 0u));
  uint fraction = mul_hi(f, FIXED_4(kExp2Series, 0, f, tail));
  return round_to_format(0x80000000u | (fraction >> 1u), to_int(exponent.y), FORMAT_f32);
}

float pow_f32(float x, float y) {
  uint base = magnitude_bits(x);
  uint exponent = magnitude_bits(y);
  if (exponent == 0u || float_bits(x) == kFloatOne) return bits_float(kFloatOne);
  if (max(base, exponent) > kFloatInfinity) return bits_float(kFloatNan);

  // The bit of y that is worth 1 comes to the top, and its fraction follows.
  uint significand = (exponent << 8u) | 0x80000000u;
  uint places = (exponent >> 23u) - 127u;
  uint from_units = exponent < kFloatOne ? 1u : places < 24u ? significand << places : 0u;
  bool is_extreme = base == 0u || base == kFloatInfinity;
  if (sign_bit_is_set(x) && !is_extreme && (from_units << 1u) != 0u) return bits_float(kFloatNan);

  bool is_below_one = (base < kFloatOne) != sign_bit_is_set(y);
  uint magnitude = is_below_one ? 0u : kFloatInfinity;
  if (base == kFloatOne) {
    magnitude = kFloatOne;
  } else if (!is_extreme && exponent < kFloatInfinity) {
    magnitude = ordinary_power(base, exponent, is_below_one);
  }
  return flip_sign(bits_float(magnitude), from_units == 0x80000000u ? float_bits(x) : 0u);
}
