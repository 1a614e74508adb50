#include "neon/convert.hpp"

#include <cstring>
#include <limits>

#include "neon/visit_real_type.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/convert.cpp"
#include <hwy/foreach_target.h>

#include "neon/vector/arithmetic-inl.hpp"
#include "neon/vector/complex-inl.hpp"
#include "neon/vector/transform-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {
namespace {

// Floats to integers of the same size: truncates, saturates, and gives 0 for NaN.
template <class To>
HWY_INLINE Vector<To> truncate(Vector<hwy::MakeFloat<To>> value) {
  const Tag<To> d;
#if HWY_ARCH_ARM_A64
  if constexpr (std::same_as<To, std::uint32_t>) {
    return Vector<To>(vcvtq_u32_f32(value.raw));
  } else if constexpr (std::same_as<To, std::uint64_t>) {
    return Vector<To>(vcvtq_u64_f64(value.raw));
  } else {
    return hn::ConvertTo(d, value);
  }
#else
  using Float = hwy::MakeFloat<To>;
  if constexpr (std::is_signed_v<To>) {
    return hn::ConvertTo(d, hn::IfThenElseZero(hn::Eq(value, value), value));
  } else {
    // The top bit is beyond the signed conversion, so it is taken out and put back.
    constexpr To kTopBit = To{1} << (8 * sizeof(To) - 1);
    const auto top = hn::Set(Tag<Float>(), static_cast<Float>(kTopBit));
    const auto has_top = hn::Ge(value, top);
    const auto positive = hn::IfThenElseZero(hn::Gt(value, hn::Zero(Tag<Float>())), value);
    const auto rest = hn::Sub(positive, hn::IfThenElseZero(has_top, top));
    return hn::Or(as<To>(hn::ConvertTo(Tag<SignedBits<To>>(), rest)),
                  hn::IfThenElseZero(hn::RebindMask(d, has_top), hn::Set(d, kTopBit)));
  }
#endif
}

template <class To>
HWY_INLINE Pack<To> floats_to_integers(const Pack<float>& floats) {
  if constexpr (sizeof(To) == 8) {
    return lanewise([](Vector<double> part) HWY_ATTR { return truncate<To>(part); }, widen(floats));
  } else if constexpr (sizeof(To) == 4) {
    return lanewise([](Vector<float> part) HWY_ATTR { return truncate<To>(part); }, floats);
  } else {
    const auto saturate = [](Vector<std::int32_t> part) HWY_ATTR {
      const Tag<std::int32_t> d;
      return hn::Clamp(part, hn::Set(d, std::numeric_limits<To>::min()),
                       hn::Set(d, std::numeric_limits<To>::max()));
    };
    return resize<To>(lanewise(saturate, floats_to_integers<std::int32_t>(floats)));
  }
}

template <class To>
HWY_INLINE Pack<To> floats_to_integers(const Pack<double>& doubles) {
  const auto convert = [](Vector<double> part) HWY_ATTR {
    if constexpr (sizeof(To) == 8) {
      return truncate<To>(part);
    } else {
      // Adding this leaves a small integer, in two's complement, in the low bits.
      constexpr double kShift = 0x1.8p52;
      const Tag<double> d;
      const auto held = hn::Clamp(hn::IfThenElseZero(hn::Eq(part, part), part),
                                  hn::Set(d, std::numeric_limits<To>::min()),
                                  hn::Set(d, std::numeric_limits<To>::max()));
      return as<std::uint64_t>(hn::Add(hn::Trunc(held), hn::Set(d, kShift)));
    }
  };
  return resize<To>(lanewise(convert, doubles));
}

// Clears the low kBits bits, and sets the one above them if any was set. Rounding this result to
// at least two bits fewer gives the same as rounding the original.
template <int kBits, class V>
HWY_INLINE V round_to_odd(V value) {
  const auto low = hn::Set(hn::DFromV<V>(), (std::int64_t{1} << kBits) - 1);
  return hn::AndNot(low, hn::Or(value, hn::Add(hn::And(value, low), low)));
}

// Floats whose rounding to To is the doubles' only one.
template <class To>
HWY_INLINE Pack<float> doubles_to_floats(const Pack<double>& doubles) {
  const auto to_float = [](Vector<double> part) HWY_ATTR {
    // Two digits more than float16 has. So few that even a subnormal float32 holds them, down to
    // where bfloat16 is zero.
    constexpr int kLostBits = 53 - 13;
    if constexpr (HalfFloat<To>)
      part = as<double>(round_to_odd<kLostBits>(as<std::uint64_t>(part)));
    return hn::DemoteTo(hn::Half<Tag<float>>(), part);
  };
  return narrow(doubles, [to_float](Vector<double> low, Vector<double> high) HWY_ATTR {
    return hn::Combine(Tag<float>(), to_float(high), to_float(low));
  });
}

// Integers to floats of the same size, rounded to odd where they do not fit.
template <class T, class Float = hwy::MakeFloat<T>>
HWY_INLINE Vector<Float> to_odd_float(Vector<T> value) {
  constexpr int kDigits = std::numeric_limits<Float>::digits;
  auto magnitude = value;
  if constexpr (std::is_signed_v<T>) magnitude = hn::Abs(value);
  const auto fits = hn::Eq(hn::ShiftRight<kDigits>(magnitude), hn::Zero(Tag<T>()));
  const auto exact = hn::IfThenElse(fits, value, round_to_odd<8 * sizeof(T) - kDigits>(value));
  return hn::ConvertTo(Tag<Float>(), exact);
}

// 64-bit integers to doubles whose rounding to anything narrower is their only one.
template <class From>
HWY_INLINE Pack<double> to_odd_doubles(const Pack<From>& integers) {
  return lanewise([](Vector<From> part) HWY_ATTR { return to_odd_float<From>(part); }, integers);
}

template <class From>
HWY_INLINE Pack<float> to_nearest_floats(const Pack<From>& integers) {
#if HWY_TARGET == HWY_AVX3
  const auto convert = [](Vector<From> part) HWY_ATTR {
    return hn::Vec256<float>{std::is_signed_v<From> ? _mm512_cvtepi64_ps(part.raw)
                                                    : _mm512_cvtepu64_ps(part.raw)};
  };
  return narrow(integers, [convert](Vector<From> low, Vector<From> high) HWY_ATTR {
    return hn::Combine(Tag<float>(), convert(high), convert(low));
  });
#else
  return doubles_to_floats<float>(to_odd_doubles(integers));
#endif
}

// Floats whose rounding to To is the integers' only one. Float16 needs no care, since it overflows
// long before float32 is inexact.
template <class To, class From>
HWY_INLINE Pack<float> integers_to_floats(const Pack<From>& integers) {
  constexpr bool kRoundsAgain = std::same_as<To, BFloat16>;
  if constexpr (sizeof(From) == 8 && kRoundsAgain) {
    return doubles_to_floats<To>(to_odd_doubles(integers));
  } else if constexpr (sizeof(From) == 8) {
    return to_nearest_floats(integers);
  } else if constexpr (sizeof(From) == 4 && kRoundsAgain) {
    return lanewise([](Vector<From> part) HWY_ATTR { return to_odd_float<From>(part); }, integers);
  } else {
    using Word = std::conditional_t<sizeof(From) == 4, From, std::int32_t>;
    return lanewise([](Vector<Word> part) HWY_ATTR { return hn::ConvertTo(Tag<float>(), part); },
                    resize<Word>(integers));
  }
}

template <class From>
HWY_INLINE Pack<double> integers_to_doubles(const Pack<From>& integers) {
  using Wide = std::conditional_t<sizeof(From) == 8, From, std::int64_t>;
  return lanewise([](Vector<Wide> part) HWY_ATTR { return hn::ConvertTo(Tag<double>(), part); },
                  resize<Wide>(integers));
}

template <class To>
struct CastTo {
  template <class From>
  HWY_INLINE Pack<Lane<To>> operator()(const Pack<From>& pack) const {
    if constexpr (std::same_as<To, bool>) {
      return to_bools([](Vector<From> part) HWY_ATTR { return is_nonzero<From>(part); }, pack);
    } else if constexpr (std::same_as<From, Lane<To>>) {
      return pack;
    } else if constexpr (AnyFloat<From> && std::same_as<To, double>) {
      return widen(pack);
    } else if constexpr (AnyFloat<From> && AnyFloat<To>) {
      return doubles_to_floats<To>(pack);
    } else if constexpr (AnyFloat<From>) {
      return floats_to_integers<To>(pack);
    } else if constexpr (std::same_as<To, double>) {
      return integers_to_doubles(pack);
    } else if constexpr (AnyFloat<To>) {
      return integers_to_floats<To>(pack);
    } else {
      return resize<To>(pack);
    }
  }

  template <class T>
  static HWY_INLINE auto is_nonzero(Vector<T> part) {
    return hn::Not(hn::Eq(part, hn::Zero(Tag<T>())));
  }
};

template <std::size_t kSize>
void copy_elements(const void* from, void* to, std::size_t count) {
  std::memmove(to, from, count * kSize);
}

// Pairs of types that move the same bits share a function.
template <class From, class To>
constexpr ConvertFunction conversion() {
  constexpr bool kIntegral = std::integral<From> && std::integral<To>;
  constexpr bool kHasBool = std::same_as<From, bool> || std::same_as<To, bool>;
  if constexpr (!kHasBool && sizeof(From) == sizeof(To) && (kIntegral || std::same_as<From, To>)) {
    return &copy_elements<sizeof(To)>;
  } else if constexpr (kIntegral) {
    using Source = std::conditional_t<(sizeof(To) > sizeof(From)), From, Signless<From>>;
    return &Transform<CastTo<Signless<To>>, Signless<To>, Source>::run;
  } else {
    return &Transform<CastTo<To>, To, From>::run;
  }
}

// Asks for the complex numbers of a later turn, so that memory is busy while this one computes.
template <class Part>
HWY_INLINE void prefetch_ahead(const Part* parts) {
  constexpr std::size_t kTurn = 2 * kRelayLength;
  constexpr std::size_t kLine = 64 / sizeof(Part);
  for (std::size_t i = 0; i < kTurn; i += kLine) __builtin_prefetch(parts + 4 * kTurn + i);
}

template <class From, class Part>
void real_to_complex(const void* from, void* to, std::size_t count) {
  if constexpr (std::same_as<From, Part>) {
    return add_imaginary_zeros(static_cast<const Part*>(from), static_cast<Part*>(to), count);
  }
  alignas(HWY_MAX_BYTES) Part reals[kRelayLength];
  for (std::size_t done = 0; done < count; done += kRelayLength) {
    const std::size_t length = std::min(kRelayLength, count - done);
    prefetch_ahead(static_cast<Part*>(to) + 2 * done);
    conversion<From, Part>()(static_cast<const From*>(from) + done, reals, length);
    add_imaginary_zeros(reals, static_cast<Part*>(to) + 2 * done, length);
  }
}

template <class Part, class To>
void complex_to_real(const void* from, void* to, std::size_t count) {
  if constexpr (std::same_as<Part, To>) {
    return take_real_parts(static_cast<const Part*>(from), static_cast<Part*>(to), count);
  }
  alignas(HWY_MAX_BYTES) Part reals[kRelayLength];
  for (std::size_t done = 0; done < count; done += kRelayLength) {
    const std::size_t length = std::min(kRelayLength, count - done);
    take_real_parts(static_cast<const Part*>(from) + 2 * done, reals, length);
    prefetch_ahead(static_cast<const Part*>(from) + 2 * done);
    conversion<Part, To>()(reals, static_cast<To*>(to) + done, length);
  }
}

template <class From>
ConvertFunction conversion_of_real(DataType to) {
  if (to == DataType::Complex64) return &real_to_complex<From, float>;
  if (to == DataType::Complex128) return &real_to_complex<From, double>;
  return visit_real_type(to,
                         []<class To>(std::type_identity<To>) { return conversion<From, To>(); });
}

template <class Part>
ConvertFunction conversion_of_complex(DataType to) {
  if (to == DataType::Complex64) return &OnParts<conversion<Part, float>(), Part>::run;
  if (to == DataType::Complex128) return &OnParts<conversion<Part, double>(), Part>::run;
  return visit_real_type(to, []<class To>(std::type_identity<To>) -> ConvertFunction {
    if constexpr (std::same_as<To, bool>) {
      return &TestParts<Parts::Either, conversion<Part, bool>(), Part>::run;
    } else {
      return &complex_to_real<Part, To>;
    }
  });
}

}  // namespace

ConvertFunction find_conversion(DataType from, DataType to) {
  if (from == DataType::Complex64) return conversion_of_complex<float>(to);
  if (from == DataType::Complex128) return conversion_of_complex<double>(to);
  return visit_real_type(
      from, [to]<class From>(std::type_identity<From>) { return conversion_of_real<From>(to); });
}

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon {

HWY_EXPORT(find_conversion);

ConvertFunction convert_function(DataType from, DataType to) {
  return HWY_DYNAMIC_DISPATCH(find_conversion)(from, to);
}

}  // namespace tercet::neon
#endif
