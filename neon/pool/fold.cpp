#include "neon/pool/fold.hpp"

#include <limits>

#include "neon/map/half_functions.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/pool/fold.cpp"
#include <hwy/foreach_target.h>

#include "neon/vector/arithmetic-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {
namespace {

using pooling::Fold;

template <class T>
constexpr std::size_t kShortestVector = 16 / sizeof(T);

// The three ways to move between a row and vectors.
template <class T, std::size_t kCount>
struct Neighbours {
  static constexpr std::int64_t kLanes = kCount;
  static constexpr hn::CappedTag<T, kCount> kTag{};

  static HWY_INLINE auto load(const T* from) { return hn::LoadU(kTag, from); }
  static HWY_INLINE void store(hn::Vec<decltype(kTag)> values, T* to) {
    hn::StoreU(values, kTag, to);
  }
};

template <class T, std::size_t kCount>
struct EveryOther : Neighbours<T, kCount> {
  static HWY_INLINE auto load(const T* from) {
    constexpr hn::CappedTag<T, kCount> kPart;
    return hn::ConcatEven(kPart, hn::LoadU(kPart, from + kCount), hn::LoadU(kPart, from));
  }
};

template <class T>
struct Single {
  static constexpr std::int64_t kLanes = 1;
  static constexpr hn::Full128<T> kTag{};

  static HWY_INLINE auto load(const T* from) { return hn::Set(kTag, *from); }
  static HWY_INLINE void store(hn::Vec128<T> values, T* to) { *to = hn::GetLane(values); }
};

// -0, because adding it changes no bit of any sum.
template <class T, class Combine>
constexpr T identity() {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::same_as<Combine, Plus>) return -T{0};
  return Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
}

// The last vector of a row overlaps the one before it. kTaps is 0 where the count is not known.
template <class T, class Combine, class Access, int kTaps>
void fold_vectors(const Fold fold) {
  const std::int64_t taps = kTaps > 0 ? kTaps : fold.taps;
  const auto fold_one = [&](const T* from, T* to) HWY_ATTR {
    auto result = Access::load(from);
#pragma GCC unroll 2
    for (std::int64_t tap = 1; tap < taps; ++tap) {
      result = Combine()(result, Access::load(from + tap * fold.tap_step));
    }
    Access::store(result, to);
  };
  const std::int64_t last = fold.length - Access::kLanes;
  for (std::int64_t row = 0; row < fold.rows; ++row) {
    const T* from = reinterpret_cast<const T*>(fold.from) + row * fold.from_step;
    T* to = reinterpret_cast<T*>(fold.to) + row * fold.to_step;
#pragma GCC unroll 2
    for (std::int64_t i = 0; i < last; i += Access::kLanes)
      fold_one(from + i * fold.spacing, to + i);
    fold_one(from + last * fold.spacing, to + last);
  }
}

template <class T, class Combine, class Access>
void fold_with(const Fold& fold) {
  if constexpr (!std::same_as<T, double>) {
    if (fold.taps == 2) return fold_vectors<T, Combine, Access, 2>(fold);
    if (fold.taps == 3) return fold_vectors<T, Combine, Access, 3>(fold);
  }
  fold_vectors<T, Combine, Access, 0>(fold);
}

// Takes the widest vectors that fit a row.
template <class T, class Combine, std::size_t kCount = kVectorLanes<T>>
void fold_widest(const Fold& fold) {
  if (fold.length >= static_cast<std::int64_t>(kCount)) {
    if (fold.spacing == 1) return fold_with<T, Combine, Neighbours<T, kCount>>(fold);
    if (fold.spacing == 2) return fold_with<T, Combine, EveryOther<T, kCount>>(fold);
  }
  if constexpr (kCount > kShortestVector<T>) {
    fold_widest<T, Combine, kCount / 2>(fold);
  } else {
    fold_vectors<T, Combine, Single<T>, 0>(fold);
  }
}

template <class T, class Combine>
void fold_any(const Fold& fold) {
  if (fold.length == 0) return;
  if (fold.taps > 0) return fold_widest<T, Combine>(fold);
  for (std::int64_t row = 0; row < fold.rows; ++row) {
    T* to = reinterpret_cast<T*>(fold.to) + row * fold.to_step;
    for (std::int64_t i = 0; i < fold.length; ++i) to[i] = identity<T, Combine>();
  }
}

template <class T, std::size_t kCount = kVectorLanes<T>>
void divide_sums(const std::byte* sums, const std::byte* counts, std::int64_t factor, std::byte* to,
                 std::int64_t length) {
  constexpr auto kLanes = static_cast<std::int64_t>(kCount);
  if constexpr (kCount > 1) {
    if (length < kLanes) return divide_sums<T, kCount / 2>(sums, counts, factor, to, length);
  }
  const hn::CappedTag<T, kCount> d;
  for (std::int64_t next = 0; next < length; next += kLanes) {
    const std::int64_t i = HWY_MIN(next, length - kLanes);
    const auto divisors = hn::Mul(hn::LoadU(d, reinterpret_cast<const T*>(counts) + i),
                                  hn::Set(d, static_cast<T>(factor)));
    hn::StoreU(hn::Div(hn::LoadU(d, reinterpret_cast<const T*>(sums) + i), divisors), d,
               reinterpret_cast<T*>(to) + i);
  }
}

pooling::FoldFunctions pool_sums(DataType type) {
  if (type == DataType::Double) return {fold_any<double, Plus>, divide_sums<double>};
  return {fold_any<float, Plus>, divide_sums<float>};
}

pooling::FoldFunctions pool_maxima(DataType type) {
  switch (type) {
    case DataType::Double: return {fold_any<double, Greatest>};
    case DataType::Int8: return {fold_any<std::int8_t, Greatest>};
    case DataType::Uint8: return {fold_any<std::uint8_t, Greatest>};
    default: return {fold_any<float, Greatest>};
  }
}

}  // namespace
}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon {

HWY_EXPORT(pool_sums);
HWY_EXPORT(pool_maxima);

pooling::FoldFunctions pooling::sum_functions(DataType type) {
  return HWY_DYNAMIC_DISPATCH(pool_sums)(type);
}

pooling::FoldFunctions pooling::max_functions(DataType type) {
#if defined(__aarch64__)
  if (type == DataType::Float16) return {fold_half_maxima};
#endif
  return HWY_DYNAMIC_DISPATCH(pool_maxima)(type);
}

}  // namespace tercet::neon
#endif
