// Powers of floats and of integers. Included once per Highway target.
#if defined(TERCET_NEON_MATH_POWER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TERCET_NEON_MATH_POWER_INL
#undef TERCET_NEON_MATH_POWER_INL
#else
#define TERCET_NEON_MATH_POWER_INL
#endif

#include <array>
#include <limits>
#include <numbers>

#include "neon/vector/arithmetic-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {

/// Within 0.51 ULP, and so exact wherever float32 holds the result. 2^(y log2 x) magnifies the
/// logarithm's error up to 100 times, so it is computed in float64 lanes, by Taylor series.
class FloatPower {
 public:
  // Not inlined, so that the three float types share one copy.
  HWY_NOINLINE Pack<float> operator()(const Pack<float>& x, const Pack<float>& y) const {
    const auto absolute = [](Floats part) HWY_ATTR { return hn::Abs(part); };
    const auto power = [](Doubles base, Doubles exponent)
                           HWY_ATTR { return exp2(hn::Mul(exponent, log2(base))); };
    const auto round = [](Doubles low, Doubles high) HWY_ATTR {
      const hn::Half<Tag<float>> half;
      return hn::Combine(Tag<float>(), hn::DemoteTo(half, high), hn::DemoteTo(half, low));
    };
    const auto finish = [](Floats base, Floats exponent, Floats magnitude)
                            HWY_ATTR { return with_special_cases(base, exponent, magnitude); };
    return lanewise(finish, x, y,
                    narrow(lanewise(power, widen(lanewise(absolute, x)), widen(y)), round));
  }

 private:
  using Floats = Vector<float>;
  using Doubles = Vector<double>;

  static constexpr int kFractionBits = 52;
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();
  /// Adding this rounds to an integer, which lands in the low bits with the exponent's bias.
  static constexpr double kRounder = 0x1.8p52 + 1023;

  static HWY_INLINE Doubles splat(double value) { return hn::Set(Tag<double>(), value); }
  static HWY_INLINE Vector<std::uint64_t> bits_of(Doubles x) { return as<std::uint64_t>(x); }

  template <std::size_t kTerms>
  static HWY_INLINE Doubles polynomial(Doubles x, const std::array<double, kTerms>& c) {
    Doubles sum = splat(c.back());
#pragma GCC unroll 8
    for (std::size_t k = 2; k <= kTerms; ++k) sum = hn::MulAdd(sum, x, splat(c[kTerms - k]));
    return sum;
  }

  // With x = 2^n m and m in [sqrt(1/2), sqrt(2)), log m is 2 atanh((m - 1) / (m + 1)).
  static HWY_INLINE Doubles log2(Doubles x) {
    static constexpr auto kSeries = [] {
      std::array<double, 7> c{};
      for (std::size_t k = 0; k < c.size(); ++k) c[k] = std::numbers::log2e / (double(k) + 0.5);
      return c;
    }();
    const auto one = bits_of(splat(1));
    const auto biased =
        hn::ShiftRight<kFractionBits>(bits_of(x) + one - bits_of(splat(std::numbers::sqrt2 / 2)));
    const Doubles n = as<double>(biased + bits_of(splat(0x1.8p52))) - splat(kRounder);
    const Doubles m = as<double>(bits_of(x) + one - hn::ShiftLeft<kFractionBits>(biased));
    const Doubles s = (m - splat(1)) / (m + splat(1));
    const Doubles of_finite = hn::MulAdd(s, polynomial(s * s, kSeries), n);
    return hn::IfThenElse(x == splat(0), splat(-kInfinity),
                          hn::IfThenElse(x < splat(kInfinity), of_finite, x));
  }

  static HWY_INLINE Doubles exp2(Doubles x) {
    static constexpr auto kSeries = [] {
      std::array<double, 9> c{1};
      for (std::size_t k = 1; k < c.size(); ++k) c[k] = c[k - 1] * std::numbers::ln2 / double(k);
      return c;
    }();
    const Doubles bounded = Least()(Greatest()(x, splat(-200)), splat(200));
    const Doubles rounded = bounded + splat(kRounder);
    return polynomial(bounded - (rounded - splat(kRounder)), kSeries) *
           as<double>(hn::ShiftLeft<kFractionBits>(bits_of(rounded)));
  }

  // C99's cases, given |x|^y.
  static HWY_INLINE Floats with_special_cases(Floats x, Floats y, Floats magnitude) {
    const Tag<float> d;
    const Floats zero = hn::Zero(d);
    const Floats one = hn::Set(d, 1);
    const Floats half = y * hn::Set(d, 0.5F);
    const auto is_whole = hn::Trunc(y) == y;
    const auto is_odd = hn::AndNot(hn::Trunc(half) == half, is_whole);
    const auto is_one = hn::Or(y == zero, hn::Abs(x) == one);
    const auto has_no_root = hn::AndNot(is_whole, hn::AndNot(hn::IsInf(x), x < zero));
    const Floats sign = hn::IfThenElseZero(is_odd, hn::And(x, hn::SignBit(d)));
    const Floats power = hn::Xor(hn::IfThenElse(is_one, one, magnitude), sign);
    // Which operand's NaN survives could otherwise depend on the lane.
    return hn::IfThenElse(hn::Or(has_no_root, hn::IsNaN(power)), hn::NaN(d), power);
  }
};

/// By repeated squaring, so it wraps. A negative exponent gives the truncated reciprocal: 0, unless
/// the base is 1 or -1.
struct IntegerPower {
  template <class V, class T = hn::TFromV<V>>
  HWY_INLINE V operator()(V base, V exponent) const {
    if constexpr (std::is_signed_v<T>) {
      const V one = hn::Set(Tag<T>(), 1);
      const V minus_one = hn::Set(Tag<T>(), -1);
      const auto is_reciprocal = exponent < hn::Zero(Tag<T>());
      const V count = hn::IfThenElse(is_reciprocal, hn::And(exponent, one), exponent);
      const V power = as<T>(of_unsigned(as<Bits<T>>(base), as<Bits<T>>(count)));
      return hn::IfThenZeroElse(hn::AndNot(hn::Or(base == one, base == minus_one), is_reciprocal),
                                power);
    } else {
      return of_unsigned(base, exponent);
    }
  }

 private:
  template <class V>
  static HWY_NOINLINE V of_unsigned(V base, V exponent) {
    const hn::DFromV<V> d;
    const V one = hn::Set(d, 1);
    V power = one;
    for (; !hn::AllTrue(d, exponent == hn::Zero(d)); exponent = hn::ShiftRight<1>(exponent)) {
      power = hn::IfThenElse(hn::TestBit(exponent, one), Times()(power, base), power);
      base = Times()(base, base);
    }
    return power;
  }
};

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
