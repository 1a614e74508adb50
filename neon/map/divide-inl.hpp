// Integer division that truncates, gives 0 for a zero divisor, wraps for MIN / -1 and never traps.
// Included once per Highway target.
#if defined(TERCET_NEON_MAP_DIVIDE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TERCET_NEON_MAP_DIVIDE_INL
#undef TERCET_NEON_MAP_DIVIDE_INL
#else
#define TERCET_NEON_MAP_DIVIDE_INL
#endif

#include "neon/vector/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {

/// Up to 32 bits. No target divides integer vectors, but a float with more digits than the
/// dividend never rounds a quotient up to the next integer, so truncating it is exact.
struct DivideIntegers {
  template <class T>
  HWY_INLINE Pack<T> operator()(const Pack<T>& a, const Pack<T>& b) const {
    using Float = std::conditional_t<sizeof(T) == 4, double, float>;
    using Wide = SignedBits<Float>;
    const auto divide = [](Vector<Wide> dividend, Vector<Wide> divisor) HWY_ATTR {
      // Adding this leaves a small integer, in two's complement, in the low bits.
      constexpr Float kShift = sizeof(Float) == 8 ? 0x1.8p52 : 0x1.8p23;
      const Tag<Float> d;
      const auto quotient = hn::Div(hn::ConvertTo(d, dividend), hn::ConvertTo(d, divisor));
      return as<Wide>(hn::Add(hn::Trunc(quotient), hn::Set(d, kShift)));
    };
    const auto clear_if_by_zero = [](Vector<T> quotient, Vector<T> divisor) HWY_ATTR {
      return hn::IfThenZeroElse(hn::Eq(divisor, hn::Zero(Tag<T>())), quotient);
    };
    const Pack<T> quotients = resize<T>(lanewise(divide, resize<Wide>(a), resize<Wide>(b)));
    return lanewise(clear_if_by_zero, quotients, b);
  }
};

/// Scalar, since no vector type holds these quotients exactly.
template <class T>
void divide_64_bit_integers(const void* a, const void* b, void* to, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const T dividend = static_cast<const T*>(a)[i];
    const T divisor = static_cast<const T*>(b)[i];
    T& quotient = static_cast<T*>(to)[i];
    if (divisor == 0) {
      quotient = 0;
    } else if (std::is_signed_v<T> && divisor == static_cast<T>(-1)) {
      quotient = static_cast<T>(0 - static_cast<Bits<T>>(dividend));
    } else {
      quotient = dividend / divisor;
    }
  }
}

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
