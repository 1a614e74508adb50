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
#include "neon/vector/transform-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {

/// The value that changes no other, except that a sum of negative zeros is +0, as in NumPy.
template <class Op, class T>
constexpr T identity_of() {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::same_as<Op, Plus>) return 0;
  if constexpr (std::same_as<Op, Times>) return 1;
  if constexpr (std::same_as<Op, Least>) return AnyFloat<T> ? Limits::infinity() : Limits::max();
  if constexpr (std::same_as<Op, Greatest>)
    return AnyFloat<T> ? -Limits::infinity() : Limits::min();
}

template <class Op, class T>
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
      strip.parts[k] = hn::IfThenElse(hn::FirstN(d, skipped), hn::Set(d, identity_of<Op, Value>()),
                                      strip.parts[k]);
    });
    return strip;
  }

  static HWY_NOINLINE Value reduce_short_row(const T* row, std::int64_t length) {
    T padded[Row::kLanes] = {};
    std::memcpy(padded + Row::kLanes - length, row, length * sizeof(T));
    return load_last(padded + Row::kLanes, length).fold(Op());
  }

  static HWY_INLINE Value reduce_row(const T* row, std::int64_t length) {
    if (length < Row::kLanes) return reduce_short_row(row, length);
    const std::int64_t rest = length % Row::kLanes;
    Row total = Row::load(row);
    for (std::int64_t i = Row::kLanes; i != length - rest; i += Row::kLanes) {
      total.absorb(Op(), Row::load(row + i));
    }
    if (rest != 0) total.absorb(Op(), load_last(row + length, rest));
    return total.fold(Op());
  }

  static void rows(const Terms& given, Partials to) {
    const Terms terms = given;  // A copy cannot alias the results.
    for (std::int64_t output = 0; output < terms.outputs; ++output) {
      const T* row = static_cast<const T*>(terms.data) + output * terms.stride;
      reinterpret_cast<Value*>(to.values)[output] = reduce_row(row, terms.length);
    }
  }

  static void columns(const Terms& given, Partials to) {
    using Columns = ColumnStrip<T>;
    const Terms terms = given;
    for (std::int64_t done = 0; done < terms.outputs; done += Columns::kLanes) {
      const std::int64_t start = std::min(done, terms.outputs - Columns::kLanes);  // May overlap.
      const T* top = static_cast<const T*>(terms.data) + start;
      Columns total = Columns::load(top);
#pragma GCC unroll 2
      for (std::int64_t row = 1; row < terms.length; ++row) {
        total.absorb(Op(), Columns::load_and_prefetch(top + row * terms.stride));
      }
      total.store(reinterpret_cast<Value*>(to.values) + start);
    }
  }

  static void merge(Partials into, Partials next, std::int64_t count, bool /*select_last_index*/) {
    Transform<Lanewise<Op>, Value, Value, Value>::run(into.values, next.values, into.values, count);
  }

  static Reducer functions() {
    return {data_type_of<Value>(), &rows, &columns, &ValueReducer<Op, Value>::merge};
  }
};

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
