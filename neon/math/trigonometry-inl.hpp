// Sine, cosine and tangent, and their inverses.
#if defined(TERCET_NEON_MATH_TRIGONOMETRY_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef TERCET_NEON_MATH_TRIGONOMETRY_INL_HPP
#undef TERCET_NEON_MATH_TRIGONOMETRY_INL_HPP
#else
#define TERCET_NEON_MATH_TRIGONOMETRY_INL_HPP
#endif

#include "neon/math/angle-inl.hpp"
#include "neon/math/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE::math {

HWY_INLINE Floats negate_if_odd(Floats x, Words k) {
  return Xor(x, from_bits(hn::ShiftLeft<31>(k)));
}

HWY_INLINE Floats times_sign_of(Floats value, Floats x) {
  return Xor(value, And(x, SignBit(FloatTag())));
}

HWY_INLINE Floats nan_unless_finite(Floats value, Floats x) {
  return IfThenElse(Abs(x) < splat(kInfinity), value, splat(kNaN));
}

/// sin(k pi + r). Near its peak the polynomial may round to just above 1.
HWY_INLINE Floats sine(const Angle& angle) {
  static constexpr Constants<4> kSin = {-0x1.55554ap-3F, 0x1.110e8p-7F, -0x1.9f5fd2p-13F,
                                        0x1.5cd208p-19F};
  return negate_if_odd(Clamp(odd_polynomial(angle.r.high, kSin), splat(-1), splat(1)), angle.k);
}

/// tan(k pi / 2 + r). tan r is a ratio of polynomials, which an odd k turns over, so either case
/// takes one division.
HWY_INLINE Floats tangent(const Angle& angle) {
  static constexpr Constants<3> kTan = {-0x1.b76c8ap-2F, -0x1.885c46p-4F, 0x1.3e45f4p-7F};
  const auto [r, r_low] = angle.r;
  const Floats square = r * r;
  const Floats above = r + MulAdd(square * r, splat(kTan[1]), r_low);
  const Floats below = MulAdd(square, MulAdd(square, splat(kTan[2]), splat(kTan[0])), splat(1));
  const Mask is_odd = RebindMask(FloatTag(), TestBit(angle.k, splat_word(1)));
  return IfThenElse(is_odd, Neg(below), above) / IfThenElse(is_odd, above, below);
}

struct Periodic {
  static HWY_INLINE Mask is_rare(Floats x) { return is_huge_angle(x); }
};

/// Within 2 ULP.
struct Sin : Periodic {
  static HWY_INLINE Floats common(Floats x) {
    return times_sign_of(sine(reduce_angle<Grid::HalfTurns>(Abs(x))), x);
  }
  static HWY_INLINE Floats rare(Floats x) {
    return nan_unless_finite(times_sign_of(sine(reduce_huge_angle<Grid::HalfTurns>(Abs(x))), x), x);
  }
};

/// Within 2 ULP: sin(|x| + pi / 2).
struct Cos : Periodic {
  static HWY_INLINE Floats common(Floats x) {
    return sine(reduce_angle<Grid::ShiftedHalfTurns>(Abs(x)));
  }
  static HWY_INLINE Floats rare(Floats x) {
    return nan_unless_finite(sine(reduce_huge_angle<Grid::ShiftedHalfTurns>(Abs(x))), x);
  }
};

/// Within 3 ULP.
struct Tan : Periodic {
  static HWY_INLINE Floats common(Floats x) {
    return times_sign_of(tangent(reduce_angle<Grid::QuarterTurns>(Abs(x))), x);
  }
  static HWY_INLINE Floats rare(Floats x) {
    return nan_unless_finite(
        times_sign_of(tangent(reduce_huge_angle<Grid::QuarterTurns>(Abs(x))), x), x);
  }
};

/// What asin and acos share: asin |x| = pi / 2 - 2 asin sqrt((1 - |x|) / 2) folds (1/2, 1] onto
/// [0, 1/2). Beyond 1 the root is NaN.
struct FoldedArcsine {
  Mask is_folded;
  Floats leading;  ///< |x|, or twice the root.
  Floats excess;   ///< The arcsine of |x|, or twice that of the root, is leading (1 + excess).
};

HWY_INLINE FoldedArcsine fold_arcsine(Floats x) {
  static constexpr Constants<5> kAsin = {0x1.5555bep-3F, 0x1.330528p-4F, 0x1.7432c4p-5F,
                                         0x1.8ee3a8p-6F, 0x1.57311p-5F};
  const Floats magnitude = Abs(x);
  const Mask is_folded = magnitude > splat(0.5F);
  const Floats square =
      IfThenElse(is_folded, NegMulAdd(magnitude, splat(0.5F), splat(0.5F)), x * x);
  return {is_folded, IfThenElse(is_folded, Sqrt(square * splat(4)), magnitude),
          square * polynomial(square, kAsin)};
}

/// leading (1 + excess), or where `is_complement`, pi / 2 less that. The large terms cancel first.
HWY_INLINE Floats angle_or_complement(Mask is_complement, Floats leading, Floats excess) {
  // With pi / 2 split here, `high` is exact wherever the result is below 1.
  constexpr float kHigh = 1.5F;
  constexpr float kLow = kPi[0] / 2 - kHigh + kPi[1] / 2;
  const Floats term = IfThenElse(is_complement, Neg(leading), leading);
  const Floats high = IfThenElseZero(is_complement, splat(kHigh)) + term;
  return high + MulAdd(term, excess, IfThenElseZero(is_complement, splat(kLow)));
}

/// Within 2 ULP.
struct Asin : NeverRare {
  static HWY_INLINE Floats common(Floats x) {
    const auto [is_folded, leading, excess] = fold_arcsine(x);
    return CopySignToAbs(angle_or_complement(is_folded, leading, excess), x);
  }
};

/// Within 2 ULP: pi / 2 - asin x, which where folded is the folded angle, or pi less it.
struct Acos : NeverRare {
  static HWY_INLINE Floats common(Floats x) {
    const auto [is_folded, leading, excess] = fold_arcsine(x);
    const Floats angle = CopySignToAbs(MulAdd(leading, excess, leading), x);
    const Floats start = IfThenElseZero(x < splat(0), splat(kPi[0]));
    return IfThenElse(is_folded, start + angle, splat(kPi[0] / 2) - angle);
  }
};

/// Within 2 ULP: a polynomial up to 1, and pi / 2 - atan(1 / |x|) above.
struct Atan : NeverRare {
  static HWY_INLINE Floats common(Floats x) {
    static constexpr Constants<8> kAtan = {-0x1.5554eep-2F, 0x1.997b64p-3F,  -0x1.231ba2p-3F,
                                           0x1.b552ep-4F,   -0x1.36276ap-4F, 0x1.63a518p-5F,
                                           -0x1.0de9ecp-6F, 0x1.81cb4ep-9F};
    const Floats magnitude = Abs(x);
    const Mask is_inverted = magnitude > splat(1);
    const Floats r = IfThenElse(is_inverted, splat(1) / magnitude, magnitude);
    const Floats square = r * r;
    return CopySignToAbs(angle_or_complement(is_inverted, r, square * polynomial(square, kAtan)),
                         x);
  }
};

}  // namespace tercet::neon::HWY_NAMESPACE::math
HWY_AFTER_NAMESPACE();

#endif
