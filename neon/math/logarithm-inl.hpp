// The logarithm, and the inverse hyperbolic functions.
#if defined(TERCET_NEON_MATH_LOGARITHM_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef TERCET_NEON_MATH_LOGARITHM_INL_HPP
#undef TERCET_NEON_MATH_LOGARITHM_INL_HPP
#else
#define TERCET_NEON_MATH_LOGARITHM_INL_HPP
#endif

#include "neon/math/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE::math {

constexpr float kSmallestNormal = std::numeric_limits<float>::min();

/// From here on, x^2 + 1 and x^2 - 1 are x^2 to far more than float32's precision.
constexpr float kLargeArgument = 1 << 30;

/// Whether x is NaN or outside [low, high], for positive bounds. One signed comparison, which every
/// target has: the bits are shifted so that `high` becomes the largest integer.
HWY_INLINE Mask is_outside(Floats x, float low, float high) {
  const Words shift = splat_word(0x7FFFFFFF) - bits_of(splat(high));
  return RebindMask(FloatTag(),
                    as_signed(bits_of(x) + shift) < as_signed(bits_of(splat(low)) + shift));
}

/// x = 2^n (1 + r), with 1 + r in [sqrt(1/2), sqrt(2)). Exact for a positive normal x.
struct LogReduction {
  Floats n;
  Floats r;
  Floats inverse_power;  ///< 2^-n, if that is a normal number.
};

HWY_INLINE LogReduction reduce_to_fraction(Floats x) {
  constexpr float kSqrtHalf = 0x1.6a09e6p-1F;
  const Words offset = bits_of(x) - bits_of(splat(kSqrtHalf));
  const Words exponent = AndNot(splat_word(kFractionMask), offset);
  return {to_floats(shift_right_signed<kFractionBits>(offset)),
          from_bits(bits_of(x) - exponent) - splat(1), from_bits(bits_of(splat(1)) - exponent)};
}

/// (log(1 + r) - r) / r^2 for a reduced r.
HWY_INLINE Floats log1p_curvature(Floats r) {
  static constexpr Constants<8> kLog1p = {-0x1.fffff6p-2F, 0x1.5556cp-2F,   -0x1.00059ap-2F,
                                          0x1.98e43ap-3F,  -0x1.5342aap-3F, 0x1.30c164p-3F,
                                          -0x1.254cbap-3F, 0x1.6a48b8p-4F};
  return polynomial(r, kLog1p);
}

/// log(2^n (1 + r)). The float nearest to ln 2 is only 0.03 ULP off, so one part of it is enough.
HWY_INLINE Floats log_of_parts(Floats n, Floats r) {
  return MulAdd(n, splat(kLn2[0]), MulAdd(r * r, log1p_curvature(r), r));
}

/// log(x 2^offset) for a positive normal x.
HWY_INLINE Floats log_of_scaled(Floats x, Floats offset) {
  const LogReduction reduced = reduce_to_fraction(x);
  return log_of_parts(reduced.n + offset, reduced.r);
}

/// log(x.high + x.low), where the low part is about an ULP of the high part at most.
HWY_INLINE Floats log_of_sum(const Sum& x) {
  const auto [n, r, inverse_power] = reduce_to_fraction(x.high);
  const Floats low = x.low * inverse_power;
  const Floats correction = NegMulAdd(low, r, low);  // About low / (1 + r).
  return MulAdd(n, splat(kLn2[0]), r + MulAdd(r * r, log1p_curvature(r), correction));
}

/// log(2 x) for a large x, infinity included.
HWY_INLINE Floats log_of_twice(Floats x) {
  return IfThenElse(x < splat(kInfinity), log_of_scaled(x, splat(1)), x);
}

/// 1 / (2 x) within 13%, from the bits alone. Exact at powers of two, and finite at 0.
HWY_INLINE Floats rough_half_reciprocal(Floats x) {
  return from_bits(bits_of(splat(1)) + bits_of(splat(0.5F)) - bits_of(x));
}

/// Within 2 ULP: n ln 2 + log(1 + r).
struct Log {
  static HWY_INLINE Floats common(Floats x) {
    const LogReduction reduced = reduce_to_fraction(x);
    return log_of_parts(reduced.n, reduced.r);
  }
  static HWY_INLINE Mask is_rare(Floats x) {
    return is_outside(x, kSmallestNormal, std::numeric_limits<float>::max());
  }
  static HWY_INLINE Floats rare(Floats x) {
    const Floats of_subnormal = log_of_scaled(x * splat(1 << kFractionBits), splat(-kFractionBits));
    const Floats of_positive = IfThenElse(x < splat(kSmallestNormal), of_subnormal, x);
    const Floats of_others = IfThenElse(x == splat(0), splat(-kInfinity), splat(kNaN));
    return IfThenElse(x > splat(0), of_positive, of_others);
  }
};

/// Within 2 ULP: log(|x| + sqrt(x^2 + 1)). The root and the sum keep their rounding errors, which
/// near zero hold the whole result.
struct Asinh {
  static HWY_INLINE Floats common(Floats x) {
    const Floats root = Sqrt(MulAdd(x, x, splat(1)));
    const Floats residual = MulAdd(x, x, NegMulAdd(root, root, splat(1)));
    Sum sum = exact_sum(root, Abs(x));
    sum.low = MulAdd(residual, rough_half_reciprocal(root), sum.low);
    return CopySignToAbs(log_of_sum(sum), x);
  }
  static HWY_INLINE Mask is_rare(Floats x) { return Abs(x) > splat(kLargeArgument); }
  static HWY_INLINE Floats rare(Floats x) { return CopySignToAbs(log_of_twice(Abs(x)), x); }
};

/// Within 2 ULP: log(x + sqrt(x^2 - 1)), keeping the rounding errors as Asinh does.
struct Acosh {
  static HWY_INLINE Floats common(Floats x) {
    const Floats radicand = MulAdd(x, x, splat(-1));
    const Floats root = Sqrt(radicand);
    Sum sum = exact_sum(x, root);
    sum.low = MulAdd(NegMulAdd(root, root, radicand), rough_half_reciprocal(root), sum.low);
    return log_of_sum(sum);
  }
  static HWY_INLINE Mask is_rare(Floats x) { return is_outside(x, 1, kLargeArgument); }
  static HWY_INLINE Floats rare(Floats x) {
    return IfThenElse(x > splat(1), log_of_twice(x), splat(kNaN));
  }
};

/// Within 2 ULP: a polynomial up to 1/2. Above, with 1 - |x| = 2^-n m and m in [1, 2), it is
/// n ln 2 / 2 + atanh((1 + |x| - m) / (1 + |x| + m)), whose numerator is exact.
struct Atanh {
  static HWY_INLINE Floats common(Floats x) {
    static constexpr Constants<5> kAtanh = {0x1.555632p-2F, 0x1.9936bp-3F, 0x1.2ba914p-3F,
                                            0x1.594d1ap-4F, 0x1.6da7d2p-3F};
    const Floats magnitude = Abs(x);
    const Words gap = bits_of(splat(1) - magnitude);
    const Floats m = from_bits((gap & splat_word(kFractionMask)) | bits_of(splat(1)));
    const Floats n = to_floats(splat_word(kExponentBias) - hn::ShiftRight<kFractionBits>(gap));
    const Floats reduced = (magnitude - (m - splat(1))) / (magnitude + (m + splat(1)));

    const Mask is_reduced = magnitude > splat(0.5F);
    const Floats of_reduced = odd_polynomial(IfThenElse(is_reduced, reduced, magnitude), kAtanh);
    return CopySignToAbs(MulAdd(IfThenElseZero(is_reduced, n), splat(kLn2[0] / 2), of_reduced), x);
  }
  static HWY_INLINE Mask is_rare(Floats x) { return Abs(x) >= splat(1); }
  static HWY_INLINE Floats rare(Floats x) {
    return IfThenElse(Abs(x) == splat(1), x * splat(kInfinity), splat(kNaN));
  }
};

}  // namespace tercet::neon::HWY_NAMESPACE::math
HWY_AFTER_NAMESPACE();

#endif
