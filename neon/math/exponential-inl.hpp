// The exponential, and the functions that are built from it.
#if defined(TERCET_NEON_MATH_EXPONENTIAL_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef TERCET_NEON_MATH_EXPONENTIAL_INL_HPP
#undef TERCET_NEON_MATH_EXPONENTIAL_INL_HPP
#else
#define TERCET_NEON_MATH_EXPONENTIAL_INL_HPP
#endif

#include "neon/math/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE::math {

constexpr float kLog2E = 0x1.715476p+0F;

/// x = n ln 2 + r, with |r| <= ln 2 / 2.
struct ExpReduction {
  Floats n;
  Floats r;
  Floats power;  ///< 2^(n + kOffset), if that is a normal number.
};

template <int kOffset = 0>
HWY_INLINE ExpReduction reduce_by_ln2(Floats x) {
  const Floats rounder = splat(kRounder + kExponentBias + kOffset);
  const Floats rounded = MulAdd(x, splat(kLog2E), rounder);
  const Floats n = rounded - rounder;
  const Floats r = NegMulAdd(n, splat(kLn2[1]), NegMulAdd(n, splat(kLn2[0]), x));
  return {n, r, from_bits(hn::ShiftLeft<kFractionBits>(bits_of(rounded)))};
}

/// 2^n, for n in [-126, 127].
HWY_INLINE Floats power_of_two(Words n) {
  return from_bits(hn::ShiftLeft<kFractionBits>(n + splat_word(kExponentBias)));
}

constexpr Constants<5> kExpm1 = {0x1.fffffep-2F, 0x1.5554bep-3F, 0x1.55575ep-5F, 0x1.121eb8p-7F,
                                 0x1.6b4bbap-10F};

/// e^r - 1 for a reduced r.
HWY_INLINE Floats expm1(Floats r) { return MulAdd(r * r, polynomial(r, kExpm1), r); }

/// e^x 2^kOffset for any x but NaN. Scales in two steps, so that the second rounds to a subnormal,
/// zero or infinity where the result does.
template <int kOffset = 0>
HWY_INLINE Floats full_range_exp(Floats x) {
  const ExpReduction reduced = reduce_by_ln2(Clamp(x, splat(-110), splat(110)));
  const Words n = bits_of(reduced.n + splat(kRounder + kOffset)) - bits_of(splat(kRounder));
  const Words half = shift_right_signed<1>(n);
  const Floats first = power_of_two(half);
  return MulAdd(expm1(reduced.r), first, first) * power_of_two(n - half);
}

/// Within 2 ULP: 2^n (1 + (e^r - 1)).
struct Exp {
  static HWY_INLINE Floats common(Floats x) {
    const ExpReduction reduced = reduce_by_ln2(x);
    return MulAdd(expm1(reduced.r), reduced.power, reduced.power);
  }
  static HWY_INLINE Mask is_rare(Floats x) { return Abs(x) > splat(87); }
  static HWY_INLINE Floats rare(Floats x) { return full_range_exp(x); }
};

/// Within 4 ULP: 1 / (1 + e^-x). Far from zero that rounds to 1 or to e^x.
struct Sigmoid {
  static HWY_INLINE Floats common(Floats x) {
    const ExpReduction reduced = reduce_by_ln2(Neg(x));
    return splat(1) / MulAdd(expm1(reduced.r), reduced.power, reduced.power + splat(1));
  }
  static HWY_INLINE Mask is_rare(Floats x) { return Exp::is_rare(x); }
  static HWY_INLINE Floats rare(Floats x) {
    // No lane may overflow, which would be taken for float16's doing.
    return IfThenElse(x > splat(0), splat(1), full_range_exp(Neg(Abs(x))));
  }
};

/// x sigmoid(x), with the bits of the two operators.
struct Silu : Sigmoid {
  static HWY_INLINE Floats common(Floats x) { return x * Sigmoid::common(x); }
  static HWY_INLINE Floats rare(Floats x) { return x * Sigmoid::rare(x); }
};

/// Within 4 ULP: t / (t + 2), with t = e^2|x| - 1.
struct Tanh : NeverRare {
  static HWY_INLINE Floats common(Floats x) {
    const Floats magnitude = Abs(x);
    const ExpReduction reduced = reduce_by_ln2(magnitude + magnitude);
    const Floats t = MulAdd(expm1(reduced.r), reduced.power, reduced.power - splat(1));
    const Mask saturates = magnitude > splat(9);
    return CopySignToAbs(IfThenElse(saturates, splat(1), t / (t + splat(2))), x);
  }
};

/// What sinh and cosh share: the addition formulas at |x| = n ln 2 + r, which need no division.
struct Hyperbolic {
  struct Terms {
    Floats rising;   ///< 2^n / 2
    Floats falling;  ///< 2^-n / 2
    Floats sinh_n;   ///< sinh(n ln 2)
    Floats cosh_n;
    Floats sinh_r;
    Floats cosh_r_minus_1;
  };

  static HWY_INLINE Terms terms(Floats x) {
    static constexpr Constants<2> kSinh = {0x1.5554c4p-3F, 0x1.121cdap-7F};
    static constexpr Constants<3> kCosh = {0x1p-1F, 0x1.5554e6p-5F, 0x1.6d4f1p-10F};
    const ExpReduction reduced = reduce_by_ln2<-1>(Abs(x));
    const Floats rising = reduced.power;
    const Floats falling = from_bits(bits_of(splat(0.5F)) - bits_of(rising) + bits_of(splat(0.5F)));
    const Floats square = reduced.r * reduced.r;
    return {rising,
            falling,
            rising - falling,
            rising + falling,
            odd_polynomial(reduced.r, kSinh),
            square * polynomial(square, kCosh)};
  }
  static HWY_INLINE Mask is_rare(Floats x) { return Abs(x) > splat(86); }
};

/// Within 2 ULP. Halves inside the exponential, which alone would overflow before sinh does.
struct Sinh : Hyperbolic {
  static HWY_INLINE Floats common(Floats x) {
    const Terms t = terms(x);
    return CopySignToAbs(t.sinh_n + MulAdd(t.cosh_n, t.sinh_r, t.sinh_n * t.cosh_r_minus_1), x);
  }
  static HWY_INLINE Floats rare(Floats x) { return CopySignToAbs(full_range_exp<-1>(Abs(x)), x); }
};

/// Within 2 ULP. Adds the halves of cosh(n ln 2) one by one, since their sum may be inexact.
struct Cosh : Hyperbolic {
  static HWY_INLINE Floats common(Floats x) {
    const Terms t = terms(x);
    return t.rising + MulAdd(t.sinh_n, t.sinh_r, MulAdd(t.cosh_n, t.cosh_r_minus_1, t.falling));
  }
  static HWY_INLINE Floats rare(Floats x) { return full_range_exp<-1>(Abs(x)); }
};

}  // namespace tercet::neon::HWY_NAMESPACE::math
HWY_AFTER_NAMESPACE();

#endif
