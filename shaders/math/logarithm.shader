#include "math/bits.shader"
#include "math/constants.shader"
#include "math/polynomial.shader"

#define kSqrtHalf 0.70710677f

// The n that brings x / 2^n into [sqrt(1/2), sqrt(2)), from the normalised bits of x.
int log_exponent(int bits) { return (bits - to_int(float_bits(kSqrtHalf))) >> 23; }

// log(2^n * (1 + r)), for 1 + r in that range.
float log_of_reduced(int n, float r) {
  // log(1 + r) = r + r^2 P(r)
  const float kLog1p[8] = {-0.49999985f, 0.33333874f, -0.25002137f, 0.19965406f, -0.1656545f,
                           0.14880636f, -0.14321275f, 0.088448256f};
  precise float rest = multiply_add(r * r, POLYNOMIAL_8(kLog1p, r), to_float(n) * kLn2Tail);
  precise float y = multiply_add(to_float(n), kLn2Head, r + rest);
  return y;
}

// log(2^extra * (1 + u)), for u from 0 to 2^126. The rounding of 1 + u never reaches the result.
float scaled_log1p(float u, int extra) {
  int n = log_exponent(to_int(float_bits(1.0f + u)));
  float scale = power_of_two(-n);
  precise float r = u * scale + (scale - 1.0f);
  return log_of_reduced(n + extra, r);
}

// asinh(x) or acosh(x) for a positive x, given u = exp(result) - 1. From kHugeArgument on, where
// the square of x could overflow, u is ignored: both are log(2 x).
#define kHugeArgument 1e18f
float inverse_hyperbolic(uint x_bits, float u) {
  bool is_huge = x_bits >= float_bits(kHugeArgument);
  float y = scaled_log1p(is_huge ? bits_float(x_bits - (32u << 23)) : u, is_huge ? 33 : 0);
  return x_bits >= kFloatInfinity ? bits_float(x_bits) : y;
}
