#include "neon/math/binary_functions.hpp"

#include <cmath>
#include <limits>

#include "neon/visit_real_type.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/math/binary_functions.cpp"
#include <hwy/foreach_target.h>

#include "neon/math/power-inl.hpp"
#include "neon/vector/transform-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {
namespace {

// As fmod, and exact. While the type holds the whole quotient, one multiply-add gives the rest.
class FloatRemainder {
 public:
  template <class V, class T = hn::TFromV<V>>
  HWY_INLINE V operator()(V a, V b) const {
    const Tag<T> d;
    const V divisor = hn::Abs(b);
    const V quotient = hn::Trunc(hn::Abs(a) / divisor);
    const V rest = hn::NegMulAdd(quotient, divisor, hn::Abs(a));
    const V limit = hn::Set(d, 1 / std::numeric_limits<T>::epsilon());
    if (HWY_UNLIKELY(!hn::AllTrue(d, hn::And(quotient < limit, rest == rest))))
      return by_library(a, b);
    // The quotient may have been rounded up to a whole number.
    return hn::CopySignToAbs(rest + hn::IfThenElseZero(rest < hn::Zero(d), divisor), a);
  }

 private:
  template <class V, class T = hn::TFromV<V>>
  static HWY_NOINLINE V by_library(V a, V b) {
    T dividends[kVectorLanes<T>];
    T divisors[kVectorLanes<T>];
    hn::StoreU(a, Tag<T>(), dividends);
    hn::StoreU(b, Tag<T>(), divisors);
    for (std::size_t i = 0; i < kVectorLanes<T>; ++i)
      dividends[i] = std::fmod(dividends[i], divisors[i]);
    return hn::LoadU(Tag<T>(), dividends);
  }
};

// The count is read as unsigned. Not every target shifts narrow lanes by a vector, so they widen.
template <ElementOp kOp>
struct Shift {
  template <class T>
  HWY_INLINE Pack<T> operator()(const Pack<T>& a, const Pack<T>& b) const {
    using Count = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
    using Wide = std::conditional_t<std::is_signed_v<T>, SignedBits<Count>, Count>;
    const auto shift = [](Vector<Wide> x, Vector<Count> count) HWY_ATTR {
      const Vector<Count> within = hn::Min(count, hn::Set(Tag<Count>(), 8 * sizeof(Count) - 1));
      if constexpr (std::is_signed_v<T>) {
        return hn::Shr(x, as<Wide>(within));
      } else if constexpr (kOp == ElementOp::ShiftRight) {
        return hn::IfThenElseZero(within == count, hn::Shr(x, within));
      } else {
        return hn::IfThenElseZero(within == count, hn::Shl(x, within));
      }
    };
    return resize<T>(lanewise(shift, resize<Wide>(a), resize<Count>(as<Bits<T>>(b))));
  }
};

template <class Function, class T>
constexpr BinaryFunction kOnArrays = &Transform<Function, T, T, T>::run;

template <class T>
BinaryFunction function_for(ElementOp op) {
  using enum ElementOp;
  if constexpr (AnyFloat<T>) {
    if (op == Fmod) return kOnArrays<Lanewise<FloatRemainder>, T>;
    if constexpr (!std::same_as<T, double>) {
      if (op == Power) return kOnArrays<FloatPower, T>;
    }
  } else if constexpr (!std::same_as<T, bool>) {
    if (op == Power) return kOnArrays<Lanewise<IntegerPower>, T>;
    if (op == ShiftLeft) return kOnArrays<Shift<ShiftLeft>, Bits<T>>;
    if (op == ShiftRight) return kOnArrays<Shift<ShiftRight>, T>;
  }
  return nullptr;
}

}  // namespace

BinaryFunction find_power_remainder_or_shift(ElementOp op, DataType type) {
  if (kComplex.contains(type)) return nullptr;
  return visit_real_type(type,
                         [op]<class T>(std::type_identity<T>) { return function_for<T>(op); });
}

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon {

HWY_EXPORT(find_power_remainder_or_shift);

BinaryFunction power_remainder_or_shift(ElementOp op, DataType type) {
  return HWY_DYNAMIC_DISPATCH(find_power_remainder_or_shift)(op, type);
}

}  // namespace tercet::neon
#endif
