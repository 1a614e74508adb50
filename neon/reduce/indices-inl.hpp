// ArgMin and ArgMax. Included once per Highway target.
#if defined(TERCET_NEON_REDUCE_INDICES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TERCET_NEON_REDUCE_INDICES_INL
#undef TERCET_NEON_REDUCE_INDICES_INL
#else
#define TERCET_NEON_REDUCE_INDICES_INL
#endif

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "neon/reduce/strip-inl.hpp"
#include "neon/reduce/values-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {

/// The order in which ArgMax, or else ArgMin, ranks values. A NaN beats every number.
template <bool kIsMax>
struct Ranking {
  using Best = std::conditional_t<kIsMax, Greatest, Least>;

  /// The better of each pair of lanes; either of two zeros.
  template <class V>
  HWY_INLINE V operator()(V best, V next) const {
    if constexpr (HWY_ARCH_X86 && AnyFloat<hn::TFromV<V>>) {
      // x86 gives the second operand if either is a NaN. A true mask lane is itself a NaN.
      const V is_nan = hn::VecFromMask(hn::DFromV<V>(), hn::IsNaN(next));
      return hn::Or(better_number(next, best), is_nan);
    } else {
      return Best()(best, next);
    }
  }

  template <class V>
  static HWY_INLINE V better_number(V a, V b) {
    return kIsMax ? hn::Max(a, b) : hn::Min(a, b);
  }

  /// False where either lane is a NaN.
  template <class V>
  static HWY_INLINE auto lanes_beat(V a, V b) {
    return kIsMax ? hn::Lt(b, a) : hn::Lt(a, b);
  }

  template <class T>
  static HWY_INLINE bool beats(T a, T b) {
    const bool is_no_better = kIsMax ? a <= b : a >= b;
    return !is_no_better && !std::isnan(b);
  }

  /// Whether a later value takes the place of an earlier one.
  template <class T>
  static HWY_INLINE bool replaces(T later, T earlier, bool select_last_index) {
    return select_last_index ? !beats(earlier, later) : beats(later, earlier);
  }
};

/// The index that goes with the better value. A tie goes to the favoured one.
template <class Rank>
struct ChooseIndex {
  using Indices = Pack<std::int64_t>;

  template <class T>
  HWY_INLINE Indices operator()(const Pack<T>& favoured, const Pack<T>& other,
                                const Indices& favoured_index, const Indices& other_index) const {
    const auto other_wins = [](Vector<T> a, Vector<T> b) HWY_ATTR {
      auto wins = Rank::lanes_beat(b, a);
      if constexpr (AnyFloat<T>) wins = hn::Or(wins, hn::AndNot(hn::IsNaN(a), hn::IsNaN(b)));
      return as<SignedBits<T>>(hn::VecFromMask(Tag<T>(), wins));
    };
    return blend(resize<std::int64_t>(lanewise(other_wins, favoured, other)), other_index,
                 favoured_index);
  }
};

/// A bit for each lane of the strip, set where `matches` holds.
template <class Span, class Matches>
HWY_INLINE std::uint64_t matching_lanes(const Span& strip, Matches matches) {
  std::uint64_t found = 0;
  Span::for_each_part([&](std::int64_t k) HWY_ATTR {
    std::uint64_t bits = 0;
    hn::StoreMaskBits(hn::DFromV<std::decay_t<decltype(strip.parts[0])>>(), matches(strip.parts[k]),
                      reinterpret_cast<std::uint8_t*>(&bits));
    found |= bits << (k * Span::kPartLanes);
  });
  return found;
}

/// The position of the first or last of `length` elements, a strip or more, where `matches` holds.
/// There is one.
template <class T, class Matches>
HWY_INLINE std::int64_t find_match(const T* row, std::int64_t length, bool last, Matches matches) {
  using Span = ColumnStrip<T>;
  const Tag<Lane<T>> d;
  for (std::int64_t passed = 0;; passed += Span::kLanes) {
    const std::int64_t skipped = std::min(passed, length - Span::kLanes);
    const std::int64_t start = last ? length - Span::kLanes - skipped : skipped;
    const Span strip = Span::load(row + start);
    auto any = matches(strip.parts[0]);
    Span::for_each_part([&](std::int64_t k)
                            HWY_ATTR { any = hn::Or(any, matches(strip.parts[k])); });
    if (hn::AllFalse(d, any)) continue;

    const std::uint64_t found = matching_lanes(strip, matches);
    return start + (last ? 63 - std::countl_zero(found) : std::countr_zero(found));
  }
}

/// Writes `first` plus each unsigned lane of `offsets`.
template <class V, class T = hn::TFromV<V>>
HWY_INLINE void store_indices(V offsets, std::int64_t first, std::int64_t* to) {
  if constexpr (sizeof(T) == 8) {
    const Tag<std::int64_t> d;
    hn::StoreU(hn::Add(as<std::int64_t>(offsets), hn::Set(d, first)), d, to);
  } else {
    const Tag<hwy::MakeWide<T>> wide;
    const hn::Half<Tag<T>> half;
    store_indices(hn::PromoteTo(wide, hn::LowerHalf(half, offsets)), first, to);
    store_indices(hn::PromoteTo(wide, hn::UpperHalf(half, offsets)), first,
                  to + kVectorLanes<T> / 2);
  }
}

template <class Rank, class T>
struct IndexReducer {
  using Value = Lane<T>;
  using Row = RowStrip<T>;
  using Columns = ColumnStrip<T>;
  using RowNumber = Bits<Value>;
  using RowNumbers = ColumnStrip<RowNumber>;

  static constexpr std::int64_t kBlockStrips = 16;

  struct Extreme {
    Value value;
    std::int64_t index;
  };

  /// A block's best value, and the best of each lane of its strips.
  struct Summary {
    Value value;
    Row lanes;
  };

  /// The last strip ends with the elements, and so may overlap the one before it.
  static HWY_INLINE Summary summarise(const T* first, std::int64_t length) {
    const T* const last = first + length - Row::kLanes;
    if constexpr (HWY_ARCH_X86 && AnyFloat<T>) {
      // Keeping a NaN doubles the work on x86. A sum shows whether there can be one.
      const auto better = [](Vector<Value> a, Vector<Value> b)
                              HWY_ATTR { return Rank::better_number(a, b); };
      Row best = Row::load(last);
      Row sums = best;
      for (const T* from = first; from < last; from += Row::kLanes) {
        Row next = Row::load(from);
        next.hold_in_registers();
        best.absorb(better, next);
        sums.absorb(Plus(), next);
      }
      if (hn::AllFalse(Tag<Value>(), hn::IsNaN(sums.join_parts(Plus()))))
        return {best.fold(better), best};
    }
    Row best = Row::load(last);
    for (const T* from = first; from < last; from += Row::kLanes)
      best.absorb(Rank(), Row::load(from));
    return {best.fold(Rank()), best};
  }

  /// The first position of `value`, which only this lane of the strips holds. It has no branch to
  /// mispredict, which would cost more than a short row does.
  static HWY_INLINE std::int64_t find_in_lane(Value value, const T* from, std::int64_t length,
                                              int lane) {
    std::uint32_t holders = 1;  // A bit for each strip. If no other has it, the last does.
    for (std::int64_t strip = (length - 1) / Row::kLanes - 1; strip >= 0; --strip) {
      const T candidate = from[strip * Row::kLanes + lane];
      holders =
          2 * holders + (std::bit_cast<RowNumber>(candidate) == std::bit_cast<RowNumber>(value));
    }
    return std::min(std::countr_zero(holders) * Row::kLanes, length - Row::kLanes) + lane;
  }

  static HWY_INLINE std::int64_t find(Value value, const T* from, std::int64_t length, bool last) {
    if constexpr (AnyFloat<T>) {
      if (std::isnan(value)) {
        return find_match(from, length, last,
                          [](Vector<Value> x) HWY_ATTR { return hn::IsNaN(x); });
      }
    }
    const auto wanted = hn::Set(Tag<Value>(), value);
    return find_match(from, length, last,
                      [wanted](Vector<Value> x) HWY_ATTR { return hn::Eq(x, wanted); });
  }

  static HWY_INLINE std::int64_t locate(const Summary& summary, const T* from, std::int64_t length,
                                        bool last) {
    const auto& [value, lanes] = summary;
    if constexpr (std::same_as<T, Value> && Row::kLanes <= 64) {
      const auto wanted = hn::Set(Tag<Value>(), value);
      const std::uint64_t holders =
          matching_lanes(lanes, [wanted](Vector<Value> x) HWY_ATTR { return hn::Eq(x, wanted); });
      // The two zeros are equal, though their bits differ.
      if (std::has_single_bit(holders) && value != 0 && !last)
        return find_in_lane(value, from, length, std::countr_zero(holders));
    }
    return find(value, from, length, last);
  }

  /// Tracks no index: finds the block that holds the extreme, and then searches only that block.
  static HWY_INLINE Extreme reduce_row(const T* row, std::int64_t length, bool last) {
    const std::int64_t block = std::min(kBlockStrips * Row::kLanes, length);
    Summary best = summarise(row, block);
    std::int64_t best_start = 0;
    for (std::int64_t done = block; done < length; done += block) {
      const std::int64_t start = std::min(done, length - Row::kLanes);
      const Summary next = summarise(row + start, std::min(block, length - start));
      if (!Rank::replaces(next.value, best.value, last)) continue;
      best = next;
      best_start = start;
    }
    return {best.value, best_start + locate(best, row + best_start,
                                            std::min(block, length - best_start), last)};
  }

  /// For rows of one block. Each half of a row's work is one long chain, so several rows take the
  /// first half before any takes the second, and their chains overlap.
  static HWY_INLINE void short_rows(const Terms& terms, Partials to) {
    constexpr std::int64_t kRows = 8;
    Summary summaries[kRows]{};
    for (std::int64_t first = 0; first < terms.outputs; first += kRows) {
      const std::int64_t count = std::min(kRows, terms.outputs - first);
      const T* const top = static_cast<const T*>(terms.data) + first * terms.stride;
      for (std::int64_t i = 0; i < count; ++i)
        summaries[i] = summarise(top + i * terms.stride, terms.length);
      for (std::int64_t i = 0; i < count; ++i) {
        reinterpret_cast<Value*>(to.values)[first + i] = summaries[i].value;
        to.indices[first + i] = terms.first_index + locate(summaries[i], top + i * terms.stride,
                                                           terms.length, terms.select_last_index);
      }
    }
  }

  static void rows(const Terms& given, Partials to) {
    const Terms terms = given;  // A copy cannot alias the results.
    if (terms.length >= Row::kLanes && terms.length <= kBlockStrips * Row::kLanes)
      return short_rows(terms, to);
    T padded[Row::kLanes];
    for (std::int64_t output = 0; output < terms.outputs; ++output) {
      const T* row = static_cast<const T*>(terms.data) + output * terms.stride;
      if (terms.length < Row::kLanes) {  // Repeats the last term to fill a strip.
        for (std::int64_t i = 0; i < Row::kLanes; ++i) {
          std::memcpy(padded + i, row + std::min(i, terms.length - 1), sizeof(T));
        }
        row = padded;
      }
      const Extreme best =
          reduce_row(row, std::max(terms.length, Row::kLanes), terms.select_last_index);
      reinterpret_cast<Value*>(to.values)[output] = best.value;
      to.indices[output] = terms.first_index + std::min(best.index, terms.length - 1);
    }
  }

  /// Sets the lanes of `numbers` that `mask` selects in part k.
  template <class Mask>
  static HWY_INLINE void mark(RowNumbers& numbers, std::int64_t k, Mask mask, std::int64_t number) {
    const Tag<RowNumber> d;
    numbers.parts[k] = hn::IfThenElse(hn::RebindMask(d, mask),
                                      hn::Set(d, static_cast<RowNumber>(number)), numbers.parts[k]);
  }

  /// The first row with the best value of each column. Comparisons miss NaNs, but `best` keeps
  /// them, so the rare strip that has one is read again.
  static HWY_INLINE RowNumbers best_rows(const T* top, std::int64_t stride, std::int64_t length,
                                         Columns& best) {
    RowNumbers numbers{};
    RowNumbers::for_each_part([&](std::int64_t k)
                                  HWY_ATTR { numbers.parts[k] = hn::Zero(Tag<RowNumber>()); });
    best = Columns::load(top);
    for (std::int64_t row = 1; row < length; ++row) {
      const Columns next = Columns::load_and_prefetch(top + row * stride);
      Columns::for_each_part([&](std::int64_t k) HWY_ATTR {
        mark(numbers, k, Rank::lanes_beat(next.parts[k], best.parts[k]), row);
      });
      best.absorb(Rank(), next);
    }
    if constexpr (AnyFloat<T>) {
      if (hn::AllFalse(Tag<Value>(), hn::IsNaN(best.join_parts(Rank())))) return numbers;
      for (std::int64_t row = length - 1; row >= 0; --row) {
        const Columns next = Columns::load(top + row * stride);
        Columns::for_each_part([&](std::int64_t k)
                                   HWY_ATTR { mark(numbers, k, hn::IsNaN(next.parts[k]), row); });
      }
    }
    return numbers;
  }

  static void columns(const Terms& given, Partials to) {
    // The last of equal extremes is the first from the bottom.
    const Terms terms = given;
    const std::int64_t first_row = terms.select_last_index ? terms.length - 1 : 0;
    const std::int64_t stride = terms.select_last_index ? -terms.stride : terms.stride;
    const T* const top = static_cast<const T*>(terms.data) + first_row * terms.stride;
    for (std::int64_t done = 0; done < terms.outputs; done += Columns::kLanes) {
      const std::int64_t start = std::min(done, terms.outputs - Columns::kLanes);  // May overlap.
      Columns best{};
      RowNumbers numbers = best_rows(top + start, stride, terms.length, best);
      best.store(reinterpret_cast<Value*>(to.values) + start);
      RowNumbers::for_each_part([&](std::int64_t k) HWY_ATTR {
        const auto origin = hn::Set(Tag<RowNumber>(), static_cast<RowNumber>(first_row));
        const auto row =
            terms.select_last_index ? hn::Sub(origin, numbers.parts[k]) : numbers.parts[k];
        store_indices(row, terms.first_index, to.indices + start + k * RowNumbers::kPartLanes);
      });
    }
  }

  static void merge(Partials into, Partials next, std::int64_t count, bool select_last_index) {
    const Partials favoured = select_last_index ? next : into;
    const Partials other = select_last_index ? into : next;
    Transform<ChooseIndex<Rank>, std::int64_t, Value, Value, std::int64_t, std::int64_t>::run(
        favoured.values, other.values, favoured.indices, other.indices, into.indices, count);
    ValueReducer<typename Rank::Best, Value>::merge(into, next, count, select_last_index);
  }

  static Reducer functions() {
    return {data_type_of<Value>(), &rows, &columns, &IndexReducer<Rank, Value>::merge};
  }
};

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
