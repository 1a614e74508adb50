// The vector vocabulary of the elementary functions.
//
// A function is a struct of three steps: `common` is short and right for nearly all inputs,
// `is_rare` marks the lanes where it is not, and `rare` is right for those lanes. A lane's own
// value picks its path, so its result never depends on its neighbours.
//
// Results are bit-identical on all targets, NaN payloads aside, because the functions use only
// operations that IEEE 754 defines: no estimates, and a lane that gives Min or Max a NaN is rare
// and gets its result elsewhere. scripts/coefficients/cpu.py derives the hexadecimal float
// constants.
#if defined(TERCET_NEON_MATH_VECTOR_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef TERCET_NEON_MATH_VECTOR_INL_HPP
#undef TERCET_NEON_MATH_VECTOR_INL_HPP
#else
#define TERCET_NEON_MATH_VECTOR_INL_HPP
#endif

#include <hwy/highway.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE::math {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using WordTag = hn::RebindToUnsigned<FloatTag>;
using SignedTag = hn::RebindToSigned<FloatTag>;
using Floats = hn::Vec<FloatTag>;
/// Integers in two's complement. Unsigned, because signed NEON arithmetic must not wrap in GCC.
using Words = hn::Vec<WordTag>;
using Mask = hn::Mask<FloatTag>;

template <std::size_t kCount>
using Constants = std::array<float, kCount>;

constexpr int kFractionBits = 23;
constexpr std::uint32_t kFractionMask = (1 << kFractionBits) - 1;
constexpr int kExponentBias = 127;
constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();

/// Adding this rounds a float below 2^22 to an integer, which lands in the sum's low bits.
constexpr float kRounder = 3 << 22;

/// The first is rounded to float32; each later part is what the earlier ones lack.
constexpr Constants<3> kPi = {0x1.921fb6p+1F, -0x1.777a5cp-24F, -0x1.ee59dap-49F};
constexpr Constants<2> kLn2 = {0x1.62e43p-1F, -0x1.05c61p-29F};

HWY_INLINE Floats splat(float value) { return Set(FloatTag(), value); }
HWY_INLINE Words splat_word(std::uint32_t value) { return Set(WordTag(), value); }
HWY_INLINE Words bits_of(Floats x) { return BitCast(WordTag(), x); }
HWY_INLINE Floats from_bits(Words bits) { return BitCast(FloatTag(), bits); }
HWY_INLINE hn::Vec<SignedTag> as_signed(Words n) { return BitCast(SignedTag(), n); }
HWY_INLINE Floats to_floats(Words n) { return ConvertTo(FloatTag(), as_signed(n)); }

template <int kBits>
HWY_INLINE Words shift_right_signed(Words n) {
  return BitCast(WordTag(), hn::ShiftRight<kBits>(as_signed(n)));
}

/// An unevaluated sum, which holds about twice the precision of one float.
struct Sum {
  Floats high;
  Floats low;
};

/// a + b with no rounding error, if |a| >= |b|.
HWY_INLINE Sum exact_sum(Floats a, Floats b) {
  const Floats high = a + b;
  return {high, (a - high) + b};
}

/// c[kFirst] + c[kFirst + 1] x + ..., by Horner's rule in x^2 over pairs of terms. That halves the
/// chain of dependent steps, and the register copies that NEON's destructive fmla needs.
template <std::size_t kFirst = 0, std::size_t kCount>
HWY_INLINE Floats polynomial(Floats x, const Constants<kCount>& c) {
  constexpr std::size_t kTerms = kCount - kFirst;
  if constexpr (kTerms == 1) {
    return splat(c[kFirst]);
  } else if constexpr (kTerms == 2) {
    return MulAdd(x, splat(c[kFirst + 1]), splat(c[kFirst]));
  } else if constexpr (kTerms % 2 == 1) {
    return MulAdd(x, polynomial<kFirst + 1>(x, c), splat(c[kFirst]));
  } else {
    const Floats pair = MulAdd(x, splat(c[kFirst + 1]), splat(c[kFirst]));
    return MulAdd(x * x, polynomial<kFirst + 2>(x, c), pair);
  }
}

/// x + x^3 P(x^2). It may lose the sign of a zero.
template <std::size_t kCount>
HWY_INLINE Floats odd_polynomial(Floats x, const Constants<kCount>& c) {
  const Floats square = x * x;
  // The first term is not paired, which would round twice at its size.
  return MulAdd(square * MulAdd(square, polynomial<1>(square, c), splat(c[0])), x, x);
}

/// A function whose common path is right for every input.
struct NeverRare {
  static HWY_INLINE Mask is_rare(Floats /*x*/) { return FirstN(FloatTag(), 0); }
  static HWY_INLINE Floats rare(Floats x) { return x; }
};

/// The function at any inputs, as in `evaluate<Exp>(x)`.
template <class Function>
HWY_INLINE Floats evaluate(Floats x) {
  const Floats result = Function::common(x);
  const Mask is_rare = Function::is_rare(x);
  if (HWY_LIKELY(AllFalse(FloatTag(), is_rare))) return result;
  return IfThenElse(is_rare, Function::rare(x), result);
}

}  // namespace tercet::neon::HWY_NAMESPACE::math
HWY_AFTER_NAMESPACE();

#endif
