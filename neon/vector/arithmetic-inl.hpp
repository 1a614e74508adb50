// The arithmetic that maps and reductions share, for every lane type and the same on every target.
// Included once per Highway target.
#if defined(TERCET_NEON_VECTOR_ARITHMETIC_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TERCET_NEON_VECTOR_ARITHMETIC_INL
#undef TERCET_NEON_VECTOR_ARITHMETIC_INL
#else
#define TERCET_NEON_VECTOR_ARITHMETIC_INL
#endif

#include "neon/vector/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {

/// Stands for T in operators that ignore an integer's sign, which halves their code.
template <class T>
using Signless = std::conditional_t<std::signed_integral<T>, Bits<T>, T>;

struct Plus {
  template <class V>
  HWY_INLINE V operator()(V a, V b) const {
    return hn::Add(a, b);
  }
};

/// For floats and unsigned integers.
struct Times {
  template <class V>
  HWY_INLINE V operator()(V a, V b) const {
    return hn::Mul(a, b);
  }

  HWY_INLINE Vector<std::uint8_t> operator()(Vector<std::uint8_t> a, Vector<std::uint8_t> b) const {
#if HWY_ARCH_ARM_A64
    return Vector<std::uint8_t>(vmulq_u8(a.raw, b.raw));
#else
    const auto a_pairs = as<std::uint16_t>(a);
    const auto b_pairs = as<std::uint16_t>(b);
    const auto even = hn::Mul(a_pairs, b_pairs);
    const auto odd = hn::Mul(hn::ShiftRight<8>(a_pairs), hn::ShiftRight<8>(b_pairs));
    return as<std::uint8_t>(
        hn::OrAnd(hn::ShiftLeft<8>(odd), even, hn::Set(Tag<std::uint16_t>(), 0xFF)));
#endif
  }

  HWY_INLINE Vector<std::uint64_t> operator()(Vector<std::uint64_t> a,
                                              Vector<std::uint64_t> b) const {
    const auto low_halves = [](Vector<std::uint64_t> x, Vector<std::uint64_t> y) HWY_ATTR {
      return hn::MulEven(as<std::uint32_t>(x), as<std::uint32_t>(y));
    };
    const auto cross =
        hn::Add(low_halves(hn::ShiftRight<32>(a), b), low_halves(a, hn::ShiftRight<32>(b)));
    return hn::Add(low_halves(a, b), hn::ShiftLeft<32>(cross));
  }
};

/// Propagates NaN, and takes -0 as less than +0.
struct Least {
  template <class V, class T = hn::TFromV<V>>
  HWY_INLINE V operator()(V a, V b) const {
#if HWY_ARCH_ARM_A64
    if constexpr (std::same_as<T, float>) return V(vminq_f32(a.raw, b.raw));
    if constexpr (std::same_as<T, double>) return V(vminq_f64(a.raw, b.raw));
#else
    // x86 gives the second operand for a NaN or two zeros. A NaN or a sign bit survives the Or.
    if constexpr (AnyFloat<T>) return hn::Or(hn::Min(a, b), hn::Min(b, a));
#endif
    return hn::Min(a, b);
  }
};

/// Propagates NaN, and takes -0 as less than +0.
struct Greatest {
  template <class V, class T = hn::TFromV<V>>
  HWY_INLINE V operator()(V a, V b) const {
#if HWY_ARCH_ARM_A64
    if constexpr (std::same_as<T, float>) return V(vmaxq_f32(a.raw, b.raw));
    if constexpr (std::same_as<T, double>) return V(vmaxq_f64(a.raw, b.raw));
#else
    if constexpr (AnyFloat<T>) return hn::Neg(Least()(hn::Neg(a), hn::Neg(b)));
#endif
    return hn::Max(a, b);
  }
};

/// x / divisor, if nothing overflows or is subnormal. One correction by the exact remainder rounds
/// as a division does, which is much slower: Brisebarre, Muller and Raina, IEEE Transactions on
/// Computers 53(8), 2004.
HWY_INLINE Vector<float> divided(Vector<float> x, Vector<float> divisor, Vector<float> reciprocal) {
  const Vector<float> estimate = hn::Mul(x, reciprocal);
  return hn::MulAdd(hn::NegMulAdd(estimate, divisor, x), reciprocal, estimate);
}

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
