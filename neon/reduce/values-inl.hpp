// Sum, Product, Min and Max. Included once per Highway target.
#if defined(TERCET_NEON_REDUCE_VALUES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TERCET_NEON_REDUCE_VALUES_INL
#undef TERCET_NEON_REDUCE_VALUES_INL
#else
#define TERCET_NEON_REDUCE_VALUES_INL
#endif

#include <algorithm>
#include <cstring>
#include <limits>

#include "neon/reduce/strip-inl.hpp"
#include "neon/vector/arithmetic-inl.hpp"
#include "neon/vector/complex-inl.hpp"
#include "neon/vector/transform-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {

/// The value that changes no other, except that a sum of negative zeros is +0, as in NumPy.
template <class Op, class T>
HWY_INLINE Vector<T> identity_of() {
  using Limits = std::numeric_limits<T>;
  constexpr T kTop = AnyFloat<T> ? Limits::infinity() : Limits::max();
  constexpr T kBottom = AnyFloat<T> ? -Limits::infinity() : Limits::min();
  const Tag<T> d;
  if constexpr (std::same_as<Op, Plus>) return hn::Zero(d);
  if constexpr (std::same_as<Op, Times>) return hn::Set(d, 1);
  if constexpr (std::same_as<Op, ComplexTimes>) return hn::OddEven(hn::Zero(d), hn::Set(d, 1));
  if constexpr (std::same_as<Op, Least>) return hn::Set(d, kTop);
  if constexpr (std::same_as<Op, Greatest>) return hn::Set(d, kBottom);
}

/// An element is kWidth values of type T: two if it is complex.
template <class Op, class T, std::int64_t kWidth = 1>
struct ValueReducer {
  using Value = Lane<T>;
  using Row = RowStrip<T>;

  /// The strip that ends at `end`, with the identity in all but its last `count` lanes.
  static HWY_INLINE Row load_last(const T* end, std::int64_t count) {
    Row strip = Row::load(end - Row::kLanes);
    Row::for_each_part([&](std::int64_t k) HWY_ATTR {
      const Tag<Value> d;
      const std::int64_t skipped =
          std::clamp<std::int64_t>(Row::kLanes - count - k * Row::kPartLanes, 0, Row::kPartLanes);
      strip.parts[k] =
          hn::IfThenElse(hn::FirstN(d, skipped), identity_of<Op, Value>(), strip.parts[k]);
    });
    return strip;
  }

  /// A float sum starts from +0, which only negative zeros notice.
  template <class AnyStrip>
  static HWY_INLINE AnyStrip start_with(AnyStrip terms) {
    if constexpr (std::same_as<Op, Plus> && AnyFloat<T>) {
      AnyStrip::for_each_part([&](std::int64_t k) HWY_ATTR {
        terms.parts[k] = hn::Add(terms.parts[k], identity_of<Op, Value>());
      });
    }
    return terms;
  }

  static HWY_NOINLINE void reduce_short_row(const T* row, std::int64_t length, Value* to) {
    T padded[Row::kLanes] = {};
    std::memcpy(padded + Row::kLanes - length, row, length * sizeof(T));
    load_last(padded + Row::kLanes, length).template fold_to<kWidth>(Op(), to);
  }

  static HWY_INLINE void reduce_row(const T* row, std::int64_t length, Value* to) {
    if (length < Row::kLanes) return reduce_short_row(row, length, to);
    const std::int64_t rest = length % Row::kLanes;
    Row total = start_with(Row::load(row));
    for (std::int64_t i = Row::kLanes; i != length - rest; i += Row::kLanes) {
      total.absorb(Op(), Row::load(row + i));
    }
    if (rest != 0) total.absorb(Op(), load_last(row + length, rest));
    total.template fold_to<kWidth>(Op(), to);
  }

  static void rows(const Terms& given, Partials to) {
    const Terms terms = given;  // A copy cannot alias the results.
    for (std::int64_t output = 0; output < terms.outputs; ++output) {
      const T* row = static_cast<const T*>(terms.data) + output * terms.stride * kWidth;
      reduce_row(row, terms.length * kWidth, reinterpret_cast<Value*>(to.values) + output * kWidth);
    }
  }

  static void columns(const Terms& given, Partials to) {
    using Columns = ColumnStrip<T>;
    Terms terms = given;
    terms.outputs *= kWidth;
    terms.stride *= kWidth;
    for (std::int64_t done = 0; done < terms.outputs; done += Columns::kLanes) {
      const std::int64_t start = std::min(done, terms.outputs - Columns::kLanes);  // May overlap.
      const T* top = static_cast<const T*>(terms.data) + start;
      Columns total = start_with(Columns::load(top));
#pragma GCC unroll 2
      for (std::int64_t row = 1; row < terms.length; ++row) {
        total.absorb(Op(), Columns::load_and_prefetch(top + row * terms.stride));
      }
      total.store(reinterpret_cast<Value*>(to.values) + start);
    }
  }

  static void merge(Partials into, Partials next, std::int64_t count, bool /*select_last_index*/) {
    Transform<Lanewise<Op>, Value, Value, Value>::run(into.values, next.values, into.values,
                                                      count * kWidth);
  }

  static Reducer functions() {
    constexpr DataType kComplexType = sizeof(T) == 4 ? DataType::Complex64 : DataType::Complex128;
    return {kWidth == 1 ? data_type_of<Value>() : kComplexType, &rows, &columns,
            &ValueReducer<Op, Value, kWidth>::merge};
  }
};

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
