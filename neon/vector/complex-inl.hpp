// Complex arrays as real arrays of twice the length, in which even lanes hold real parts. Included
// once per Highway target.
#if defined(TERCET_NEON_VECTOR_COMPLEX_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TERCET_NEON_VECTOR_COMPLEX_INL
#undef TERCET_NEON_VECTOR_COMPLEX_INL
#else
#define TERCET_NEON_VECTOR_COMPLEX_INL
#endif

#include <algorithm>

#include "neon/vector/transform-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {

/// How many elements one array function hands to the next at a time. Few, so that reading and
/// writing memory still overlap.
inline constexpr std::size_t kRelayLength = 64;

/// (ac - bd) + (ad + bc)i. As in NumPy, no infinity is recovered from a NaN.
struct ComplexTimes {
  template <class V>
  HWY_INLINE V operator()(V x, V y) const {
    const V by_real = hn::Mul(hn::DupEven(x), y);
    const V by_imaginary = hn::Mul(hn::DupOdd(x), hn::Reverse2(hn::DFromV<V>(), y));
    return hn::OddEven(hn::Add(by_real, by_imaginary), hn::Sub(by_real, by_imaginary));
  }
};

/// ComplexTimes, in which a part overflows only if its exact value does.
struct CarefulComplexTimes {
  template <class V>
  HWY_INLINE V operator()(V x, V y) const {
    const V product = ComplexTimes()(x, y);
    if (HWY_LIKELY(hn::AllTrue(hn::DFromV<V>(), hn::IsFinite(product)))) return product;
    return redo_with_more_range(x, y, product);
  }

  // Finite parts are kept, so that no result depends on its neighbours.
  template <class V, class T = hn::TFromV<V>>
  static HWY_NOINLINE V redo_with_more_range(V x, V y, V product) {
    using Wide = std::conditional_t<sizeof(T) == 4, double, long double>;
    const Tag<T> d;
    T left[kVectorLanes<T>];
    T right[kVectorLanes<T>];
    T redone[kVectorLanes<T>];
    hn::StoreU(x, d, left);
    hn::StoreU(y, d, right);
    for (std::size_t i = 0; i < kVectorLanes<T>; i += 2) {
      const Wide real = left[i];
      const Wide imaginary = left[i + 1];
      redone[i] = static_cast<T>(real * right[i] - imaginary * right[i + 1]);
      redone[i + 1] = static_cast<T>(real * right[i + 1] + imaginary * right[i]);
    }
    return hn::IfThenElse(hn::IsFinite(product), product, hn::LoadU(d, redone));
  }
};

/// The array function kFunction, of operands with these types of parts, applied to every part.
template <auto kFunction, class... Part>
struct OnParts {
  static void run(Untyped<Part>... from, void* to, std::size_t count) {
    kFunction(from..., to, 2 * count);
  }
};

enum class Parts : std::uint8_t { Either, Both };

/// Whether the array function kTest holds for either part, or for both.
template <Parts kParts, auto kTest, class... Part>
struct TestParts {
  static void run(Untyped<Part>... from, void* to, std::size_t count) {
    alignas(HWY_MAX_BYTES) std::uint16_t pairs[kRelayLength];
    for (std::size_t done = 0; done < count; done += kRelayLength) {
      const std::size_t length = std::min(kRelayLength, count - done);
      kTest(static_cast<const Part*>(from) + 2 * done..., pairs, 2 * length);
      Transform<Join, bool, std::uint16_t>::run(pairs, static_cast<bool*>(to) + done, length);
    }
  }

  struct Join {
    HWY_INLINE Pack<std::uint8_t> operator()(const Pack<std::uint16_t>& pairs) const {
      return narrow(pairs, [](auto low, auto high) HWY_ATTR {
        const Tag<std::uint8_t> d;
        const auto real = hn::ConcatEven(d, as<std::uint8_t>(high), as<std::uint8_t>(low));
        const auto imaginary = hn::ConcatOdd(d, as<std::uint8_t>(high), as<std::uint8_t>(low));
        return kParts == Parts::Either ? hn::Or(real, imaginary) : hn::And(real, imaginary);
      });
    }
  };
};

template <class Part>
void take_real_parts(const Part* from, Part* to, std::size_t count) {
  constexpr std::size_t kLanes = kVectorLanes<Part>;
  const Tag<Part> d;
  const std::size_t whole = count - count % kLanes;
  for (std::size_t i = 0; i < whole; i += kLanes) {
    const Part* const pairs = from + 2 * i;
    hn::StoreU(hn::ConcatEven(d, hn::LoadU(d, pairs + kLanes), hn::LoadU(d, pairs)), d, to + i);
  }
  for (std::size_t i = whole; i < count; ++i) to[i] = from[2 * i];
}

template <class Part>
void add_imaginary_zeros(const Part* from, Part* to, std::size_t count) {
  constexpr std::size_t kLanes = kVectorLanes<Part>;
  const Tag<Part> d;
  const std::size_t whole = count - count % kLanes;
  for (std::size_t i = 0; i < whole; i += kLanes) {
    hn::StoreInterleaved2(hn::LoadU(d, from + i), hn::Zero(d), d, to + 2 * i);
  }
  for (std::size_t i = whole; i < count; ++i) {
    to[2 * i] = from[i];
    to[2 * i + 1] = 0;
  }
}

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
