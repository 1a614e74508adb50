// Packs: equally many elements of any type, in registers. They let one loop mix element widths
// while every vector stays full. Included once per Highway target.
#if defined(TERCET_NEON_VECTOR_PACK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TERCET_NEON_VECTOR_PACK_INL
#undef TERCET_NEON_VECTOR_PACK_INL
#else
#define TERCET_NEON_VECTOR_PACK_INL
#endif

#include <hwy/highway.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "tercet/data_type.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
inline constexpr std::size_t kVectorLanes = HWY_MAX_BYTES / sizeof(T);
inline constexpr std::size_t kPackLanes = HWY_MAX_BYTES;

template <class T>
concept HalfFloat = std::same_as<T, Float16> || std::same_as<T, BFloat16>;
template <class T>
concept AnyFloat = std::floating_point<T> || HalfFloat<T>;

/// The type in which elements of type T are computed on.
template <class T>
using Lane = std::conditional_t<HalfFloat<T>, float,
                                std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>>;
template <class T>
using Bits = hwy::UnsignedFromSize<sizeof(T)>;
template <class T>
using SignedBits = hwy::SignedFromSize<sizeof(T)>;

/// kPackLanes lanes of type T. Declare one with braces: on Arm, GCC compiles the implicit
/// constructor for another target, and then cannot inline those of the vectors.
template <class T>
struct Pack {
  Vector<T> parts[sizeof(T)];
};

template <class T, class V>
HWY_INLINE Vector<T> as(V vector) {
  return hn::BitCast(Tag<T>(), vector);
}

/// `function` of the corresponding vectors of packs whose lanes have one size.
template <class Function, class... T>
HWY_INLINE auto lanewise(Function function, const Pack<T>&... packs) {
  using Result = hn::TFromV<decltype(function(packs.parts[0]...))>;
  Pack<Result> result{};
#pragma GCC unroll 8
  for (std::size_t k = 0; k < sizeof(Result); ++k) result.parts[k] = function(packs.parts[k]...);
  return result;
}

/// lanewise() as a function object.
template <class Function>
struct Lanewise {
  template <class... T>
  HWY_INLINE auto operator()(const Pack<T>&... packs) const {
    return lanewise(Function(), packs...);
  }
};

template <class To, class From>
HWY_INLINE Pack<To> as(const Pack<From>& pack) {
  return lanewise([](Vector<From> part) HWY_ATTR { return as<To>(part); }, pack);
}

/// `yes` in the lanes where `mask` has all bits set, and `no` where it has none.
template <class T>
HWY_INLINE Pack<T> blend(const Pack<T>& mask, const Pack<T>& yes, const Pack<T>& no) {
  const auto choose = [](Vector<T> bits, Vector<T> a, Vector<T> b)
                          HWY_ATTR { return hn::IfThenElse(hn::MaskFromVec(bits), a, b); };
  return lanewise(choose, mask, yes, no);
}

/// The same values in lanes of twice the size.
template <class T, class Wide = hwy::MakeWide<T>>
HWY_INLINE Pack<Wide> widen(const Pack<T>& pack) {
  const hn::Half<Tag<T>> half;
  Pack<Wide> wide{};
#pragma GCC unroll 8
  for (std::size_t k = 0; k < sizeof(T); ++k) {
    wide.parts[2 * k] = hn::PromoteTo(Tag<Wide>(), hn::LowerHalf(half, pack.parts[k]));
    wide.parts[2 * k + 1] = hn::PromoteTo(Tag<Wide>(), hn::UpperHalf(half, pack.parts[k]));
  }
  return wide;
}

/// Lanes of half the size, each vector of which `join(low, high)` makes from two.
template <class T, class Join>
HWY_INLINE auto narrow(const Pack<T>& pack, Join join) {
  using Narrow = hn::TFromV<decltype(join(pack.parts[0], pack.parts[1]))>;
  Pack<Narrow> result{};
#pragma GCC unroll 8
  for (std::size_t k = 0; k < sizeof(Narrow); ++k) {
    result.parts[k] = join(pack.parts[2 * k], pack.parts[2 * k + 1]);
  }
  return result;
}

/// Converts integers as C++ does: extends by the source's sign, or keeps the low bits.
template <class To, class From>
HWY_INLINE Pack<To> resize(const Pack<From>& pack) {
  if constexpr (sizeof(To) == sizeof(From)) {
    return as<To>(pack);
  } else if constexpr (sizeof(To) > sizeof(From)) {
    return resize<To>(widen(pack));
  } else {
    using Half = hwy::UnsignedFromSize<sizeof(From) / 2>;
    return resize<To>(narrow(pack, [](Vector<From> low, Vector<From> high) HWY_ATTR {
      return hn::ConcatEven(Tag<Half>(), as<Half>(high), as<Half>(low));
    }));
  }
}

/// The float32 values of the 16-bit floats in half a vector.
template <HalfFloat T, class HalfVector>
HWY_INLINE Vector<float> half_floats_to_float(HalfVector bits) {
  if constexpr (std::same_as<T, Float16>) {
    const hn::Rebind<hwy::float16_t, Tag<float>> float16;
    return hn::PromoteTo(Tag<float>(), hn::BitCast(float16, bits));
  } else {
    return as<float>(hn::ShiftLeft<16>(hn::PromoteTo(Tag<std::uint32_t>(), bits)));
  }
}

HWY_INLINE Vector<std::uint16_t> round_to_float16(Vector<float> low, Vector<float> high) {
#if HWY_ARCH_ARM_A64
  const float16x8_t both = vcvt_high_f16_f32(vcvt_f16_f32(low.raw), high.raw);
  return Vector<std::uint16_t>(vreinterpretq_u16_f16(both));
#else
  const hn::Rebind<hwy::float16_t, Tag<float>> float16;
  const hn::Half<Tag<std::uint16_t>> bits;
  return hn::Combine(Tag<std::uint16_t>(), hn::BitCast(bits, hn::DemoteTo(float16, high)),
                     hn::BitCast(bits, hn::DemoteTo(float16, low)));
#endif
}

HWY_INLINE Vector<std::uint16_t> round_to_bfloat16(Vector<float> low, Vector<float> high) {
  const auto round_upper_half = [](Vector<float> value) HWY_ATTR {
    const Tag<std::uint32_t> d;
    const auto bits = as<std::uint32_t>(value);
    const auto is_odd = hn::VecFromMask(d, hn::TestBit(bits, hn::Set(d, 0x10000)));
    const auto rounded = hn::Sub(hn::Add(bits, hn::Set(d, 0x7FFF)), is_odd);
    // Rounding would carry some NaNs into the sign, and turn others into infinities.
    const auto quiet = hn::Or(bits, hn::Set(d, 0x400000));
    const auto is_number = hn::RebindMask(d, hn::Eq(value, value));
    return as<std::uint16_t>(hn::IfThenElse(is_number, rounded, quiet));
  };
  return hn::ConcatOdd(Tag<std::uint16_t>(), round_upper_half(high), round_upper_half(low));
}

/// One vector of elements, ready to compute on. A bool becomes 0 or 1.
template <class T>
HWY_INLINE Vector<Lane<T>> load_vector(const T* from) {
  if constexpr (HalfFloat<T>) {
    const hn::Half<Tag<std::uint16_t>> half;
    return half_floats_to_float<T>(hn::LoadU(half, reinterpret_cast<const std::uint16_t*>(from)));
  } else if constexpr (std::same_as<T, bool>) {
    const Tag<std::uint8_t> d;
    return hn::Min(hn::LoadU(d, reinterpret_cast<const std::uint8_t*>(from)), hn::Set(d, 1));
  } else {
    return hn::LoadU(Tag<T>(), from);
  }
}

template <class T>
HWY_INLINE Pack<Lane<T>> load_pack(const T* from) {
  Pack<Lane<T>> pack{};
#pragma GCC unroll 8
  for (std::size_t k = 0; k < sizeof(Lane<T>); ++k) {
    pack.parts[k] = load_vector(from + k * kVectorLanes<Lane<T>>);
  }
  return pack;
}

/// Rounds to nearest even if T is a 16-bit float.
template <class T>
HWY_INLINE void store_pack(const Pack<Lane<T>>& pack, T* to) {
  if constexpr (HalfFloat<T>) {
    const auto round = [](Vector<float> low, Vector<float> high) HWY_ATTR {
      return std::same_as<T, Float16> ? round_to_float16(low, high) : round_to_bfloat16(low, high);
    };
    store_pack(narrow(pack, round), reinterpret_cast<std::uint16_t*>(to));
  } else {
    auto* lanes = reinterpret_cast<Lane<T>*>(to);
#pragma GCC unroll 8
    for (std::size_t k = 0; k < sizeof(T); ++k) {
      hn::StoreU(pack.parts[k], Tag<Lane<T>>(), lanes + k * kVectorLanes<T>);
    }
  }
}

/// Bytes that are 1 where `predicate` gives a true mask lane, and 0 elsewhere.
template <class Predicate, class T, class... Rest>
HWY_INLINE Pack<std::uint8_t> to_bools(Predicate predicate, const Pack<T>& first,
                                       const Rest&... rest) {
  const auto all_ones = [predicate](auto... parts) HWY_ATTR {
    return as<Bits<T>>(hn::VecFromMask(Tag<T>(), predicate(parts...)));
  };
  const Pack<std::uint8_t> bytes = resize<std::uint8_t>(lanewise(all_ones, first, rest...));
  return {{hn::And(bytes.parts[0], hn::Set(Tag<std::uint8_t>(), 1))}};
}

/// Moves a loop's pointer, and keeps GCC from using an index instead. On Arm an indexed access
/// cannot be paired, and an indexed store takes twice as long.
template <std::ptrdiff_t kCount, class T>
HWY_INLINE void step_on(T*& pointer) {
  T* moved = pointer + kCount;
  if constexpr (!HWY_ARCH_X86) asm("" : "+r"(moved));
  pointer = moved;
}

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
