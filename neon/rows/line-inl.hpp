// A line is what one vector walks through in a tile: one row, or by columns as many rows as it has
// lanes. Code that is written on lines serves both. Included once per Highway target.
#if defined(TERCET_NEON_ROWS_LINE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TERCET_NEON_ROWS_LINE_INL
#undef TERCET_NEON_ROWS_LINE_INL
#else
#define TERCET_NEON_ROWS_LINE_INL
#endif

#include <algorithm>

#include "neon/rows/row_operand.hpp"
#include "neon/vector/arithmetic-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {

/// Sums start afresh after this many vectors, which keeps their rounding errors small.
inline constexpr std::int64_t kVectorsPerBlock = 128;

/// By rows, a line has at least a vector of terms. Values that belong to a row fill its lanes.
template <class T, bool kByColumns>
struct Line {
  using V = Vector<T>;
  static constexpr auto kLanes = static_cast<std::int64_t>(kVectorLanes<T>);
  static constexpr std::int64_t kRows = kByColumns ? kLanes : 1;
  static constexpr std::int64_t kTerms = kByColumns ? 1 : kLanes;

  HWY_INLINE T* address(const RowMatrix& matrix, std::int64_t term) const {
    return matrix.row<T>(row) + (kByColumns ? term * matrix.term_stride : term);
  }
  HWY_INLINE V load(const RowMatrix& matrix, std::int64_t term) const {
    return hn::LoadU(Tag<T>(), address(matrix, term));
  }
  HWY_INLINE V load_broadcast(const RowMatrix& matrix, std::int64_t term) const {
    const T* const from = matrix.row<T>(row) + term * matrix.term_stride;
    const bool repeats = (kByColumns ? matrix.row_stride : matrix.term_stride) == 0;
    return repeats ? hn::Set(Tag<T>(), *from) : hn::LoadU(Tag<T>(), from);
  }
  HWY_INLINE void store(V terms, const RowMatrix& matrix, std::int64_t term) const {
    hn::StoreU(terms, Tag<T>(), address(matrix, term));
  }

  /// These two are for an array with a value for each row of the tile.
  HWY_INLINE V load_per_row(const T* values) const {
    return kByColumns ? hn::LoadU(Tag<T>(), values + row) : hn::Set(Tag<T>(), values[row]);
  }
  HWY_INLINE void store_per_row(V value, T* values) const {
    if constexpr (kByColumns) {
      hn::StoreU(value, Tag<T>(), values + row);
    } else {
      values[row] = hn::GetLane(value);
    }
  }

  HWY_INLINE V first_term(const RowMatrix& x) const {
    return kByColumns ? load(x, 0) : hn::Set(Tag<T>(), *address(x, 0));
  }
  static HWY_INLINE V row_sum(V parts) {
    return kByColumns ? parts : hn::SumOfLanes(Tag<T>(), parts);
  }
  static HWY_INLINE V row_max(V parts) {
    return kByColumns ? parts : hn::MaxOfLanes(Tag<T>(), parts);
  }

  /// Folds the terms of `x` lane by lane, with `step(state, terms, first_term)`. The row's last
  /// vector comes first, with `padding` in the lanes that it shares with the one before.
  template <class State, class Step, class Merge>
  HWY_INLINE State fold(const RowMatrix& x, V padding, State identity, Step step,
                        Merge merge) const {
    const auto add = [&](State state, std::int64_t term)
                         HWY_ATTR { return step(state, load(x, term), term); };
    State total = identity;
    if (const std::int64_t rest = length % kTerms; rest != 0) {
      const auto is_shared = hn::FirstN(Tag<T>(), kTerms - rest);
      const std::int64_t last = length - kTerms;
      total = step(total, hn::IfThenElse(is_shared, padding, load(x, last)), last);
    }
    std::int64_t term = 0;
    while (term + 4 * kTerms <= length) {
      State parts[4] = {identity, identity, identity, identity};
      const std::int64_t end = std::min(length, term + kVectorsPerBlock * kTerms);
      for (; term + 4 * kTerms <= end; term += 4 * kTerms) {
#pragma GCC unroll 4
        for (int k = 0; k < 4; ++k) parts[k] = add(parts[k], term + k * kTerms);
      }
      total = merge(total, merge(merge(parts[0], parts[1]), merge(parts[2], parts[3])));
    }
    for (; term + kTerms <= length; term += kTerms) total = add(total, term);
    return total;
  }

  /// The sum of each row's terms, less `origin` each.
  HWY_INLINE V sum_from(V origin, const RowMatrix& x) const {
    const auto step = [origin](V total, V terms, std::int64_t /*term*/)
                          HWY_ATTR { return hn::Add(total, hn::Sub(terms, origin)); };
    return row_sum(fold(x, origin, hn::Zero(Tag<T>()), step, Plus()));
  }

  /// Sets `y` to `result(first_term)`, which may read the same terms of `y`.
  template <class Result>
  HWY_INLINE void fill(const RowMatrix& y, Result result) const {
    const std::int64_t last = length - kTerms;
    const V ending = result(last);
#pragma GCC unroll 2
    for (std::int64_t term = 0; term < last; term += kTerms) store(result(term), y, term);
    store(ending, y, last);
  }

  std::int64_t row;
  std::int64_t length;
};

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
