// The rules of fold.cpp for sums and products. Included once per Highway target.
#if defined(TERCET_NEON_SEGMENTS_SUMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TERCET_NEON_SEGMENTS_SUMS_INL
#undef TERCET_NEON_SEGMENTS_SUMS_INL
#else
#define TERCET_NEON_SEGMENTS_SUMS_INL
#endif

#include <cmath>

#include "neon/segments/operand-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {

/// T is a float or an unsigned integer.
template <class T>
class Totals {
 public:
  using State = T;
  static constexpr std::int64_t kTileVectors = 4;
  static constexpr std::int64_t kTile = kTileVectors * kLanes<T>;

  explicit Totals(const FoldJob& job) : values_(job.values, job.shape.values) {}

  static HWY_INLINE State identity() { return 0; }
  static HWY_INLINE void merge(State& total, State more) { total += more; }
  static HWY_INLINE void store(State total, Window /*entries*/, std::int64_t /*row*/,
                               std::int64_t /*column*/, std::byte* output, std::int64_t at) {
    reinterpret_cast<T*>(output)[at] = total;
  }

 protected:
  static HWY_INLINE Vector<T> zeros() { return hn::Zero(Tag<T>()); }
  static HWY_INLINE T sum_of(Vector<T> lanes) {
    return hn::GetLane(hn::SumOfLanes(Tag<T>(), lanes));
  }
  static HWY_INLINE void add_to(T* totals, Vector<T> more) {
    hn::StoreU(hn::Add(hn::LoadU(Tag<T>(), totals), more), Tag<T>(), totals);
  }

  FoldOperand<T> values_;
};

template <class T>
class SumRule : public Totals<T> {
  using Base = Totals<T>;
  using Base::values_;

 public:
  using Base::Base;

  HWY_INLINE T fold_one(Window entries, std::int64_t row) const {
    Vector<T> sums = Base::zeros();
    for (std::int64_t e = entries.begin; e < entries.end; e += kLanes<T>) {
      const std::int64_t left = entries.end - e;
      const Vector<T> terms = values_.load(values_.at(e, row, 0), 0, left);
      sums = hn::Add(sums, hn::IfThenElseZero(first_lanes<T>(left), terms));
    }
    return Base::sum_of(sums);
  }

  HWY_INLINE void fold(Window entries, std::int64_t row, Window columns, T* totals) const {
    for (std::int64_t column = columns.begin; column < columns.end; column += kLanes<T>) {
      Vector<T> sums = Base::zeros();
      for (std::int64_t e = entries.begin; e < entries.end; ++e)
        sums = hn::Add(sums, values_.load(values_.at(e, row, column), 2, columns.end - column));
      Base::add_to(totals + (column - columns.begin), sums);
    }
  }
};

template <class T>
class ProductRule : public Totals<T> {
  using Base = Totals<T>;
  using Base::values_;

 public:
  explicit ProductRule(const FoldJob& job)
      : Base(job),
        factor_(job.factor, job.shape.factor),
        positions_(job.positions),
        entries_(job.shape.entries()),
        depth_(job.shape.values.shape[2]),
        extent_(job.shape.factor.shape[0]),
        is_packed_(depth_ == 1 && values_.stride(0) == 1 && factor_.stride(0) == 1 &&
                   positions_.is_packed()) {}

  HWY_INLINE T fold_one(Window entries, std::int64_t row) const {
    if (!is_packed_) return dot_blocks(entries, row);
    return positions_.is_wide() ? packed<std::int64_t>(row).dot(entries)
                                : packed<std::int32_t>(row).dot(entries);
  }

  /// Stores the results of the usual matrix times a vector, until a segment is longer than a run or
  /// its offsets are wrong. Returns that segment.
  HWY_INLINE std::int64_t fold_usual(const FoldJob& job, Window segments) const {
    const IndexVector& offsets = job.segments.offsets;
    if (!is_packed_ || !offsets.is_packed() || offsets.is_wide() != positions_.is_wide())
      return segments.begin;
    return offsets.is_wide() ? fold_packed<std::int64_t>(job, segments)
                             : fold_packed<std::int32_t>(job, segments);
  }

  HWY_INLINE void fold(Window entries, std::int64_t row, Window columns, T* totals) const {
    switch ((columns.size() - 1) / kLanes<T>) {
      case 0: return fold_vectors<1>(entries, row, columns, totals);
      case 1: return fold_vectors<2>(entries, row, columns, totals);
      case 2: return fold_vectors<3>(entries, row, columns, totals);
      default: return fold_vectors<Base::kTileVectors>(entries, row, columns, totals);
    }
  }

 private:
  static constexpr std::int64_t kEntriesAhead = 16;
  static constexpr std::int64_t kPerCacheLine = 64 / sizeof(T);

  static HWY_INLINE Vector<T> multiply_add(Vector<T> a, Vector<T> b, Vector<T> sums) {
    if constexpr (std::floating_point<T>) return hn::MulAdd(a, b, sums);
    if constexpr (std::integral<T>) return hn::Add(Times()(a, b), sums);
  }

  static HWY_INLINE Vector<T> add_first(std::int64_t count, Vector<T> a, Vector<T> b,
                                        Vector<T> sums) {
    return hn::IfThenElse(first_lanes<T>(count), multiply_add(a, b, sums), sums);
  }

  // Each term has a load of its own, most likely a cache miss, and NEON has no gather. Measured on
  // x86, neither gathers nor staging the elements for vector arithmetic beat the plain loop, and
  // each further instruction in it leaves fewer misses in flight.
  template <class Index>
  struct Packed {
    HWY_INLINE T dot(Window entries) const {
      constexpr std::int64_t kStreamAhead = 256;
      __builtin_prefetch(weights + entries.begin + kStreamAhead);
      __builtin_prefetch(positions + entries.begin + kStreamAhead);
      T total = 0;
      for (std::int64_t e = entries.begin; e < entries.end; ++e) {
        const std::uint64_t position = static_cast<std::make_unsigned_t<Index>>(positions[e]);
        if (HWY_UNLIKELY(position >= extent)) continue;
        if constexpr (std::floating_point<T>) {
          total = std::fma(weights[e], column[position], total);
        } else {
          total += weights[e] * column[position];
        }
      }
      return total;
    }

    const T* weights;
    const Index* positions;
    const T* column;
    std::uint64_t extent;
  };

  template <class Index>
  HWY_INLINE Packed<Index> packed(std::int64_t row) const {
    return {values_.at(0, row, 0), positions_.address<Index>(0), factor_.at(0, 0, 0), extent_};
  }

  template <class Index>
  HWY_NOINLINE std::int64_t fold_packed(const FoldJob& job, Window segments) const {
    const Packed<Index> terms = packed<Index>(0);
    const Index* const ends = job.segments.offsets.address<Index>(1);
    T* const results = reinterpret_cast<T*>(job.output) + job.shape.output.offset;
    const std::int64_t run = job.shape.run;
    const std::int64_t count = entries_;
    std::int64_t begin = job.segments.offsets[segments.begin];
    for (std::int64_t s = segments.begin; s < segments.end; ++s) {
      const std::int64_t end = ends[s];
      if (HWY_UNLIKELY(end < begin || end > count || end - begin > run)) return s;
      results[s] = terms.dot({begin, end});
      begin = end;
    }
    return segments.end;
  }

  HWY_NOINLINE T dot_blocks(Window entries, std::int64_t row) const {
    Vector<T> sums = Base::zeros();
    for (std::int64_t e = entries.begin; e < entries.end; ++e) {
      for (std::int64_t k = 0; k < depth_; k += kLanes<T>) {
        const std::int64_t left = depth_ - k;
        sums = add_first(left, values_.load(values_.at(e, row, k), 2, left),
                         factor_.load(factor_.at(positions_[e], k, 0), 1, left), sums);
      }
    }
    return Base::sum_of(sums);
  }

  template <int kVectors>
  HWY_INLINE void fold_vectors(Window entries, std::int64_t row, Window columns, T* totals) const {
    Vector<T> sums[kVectors];
#pragma GCC unroll 4
    for (Vector<T>& each : sums) each = Base::zeros();
    const std::int64_t step = kLanes<T> * factor_.stride(2);
    for (std::int64_t e = entries.begin; e < entries.end; ++e) {
      const T* ahead =
          factor_.at(positions_[std::min(e + kEntriesAhead, entries_ - 1)], 0, columns.begin);
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < kVectors * kLanes<T>; i += kPerCacheLine)
        __builtin_prefetch(ahead + i);
      __builtin_prefetch(ahead + kVectors * kLanes<T> - 1);  // A row seldom starts a cache line.
      const T* weight = values_.at(e, row, 0);
      const T* operands = factor_.at(positions_[e], 0, columns.begin);
      for (std::int64_t k = 0; k < depth_; ++k) {
        const Vector<T> scale = hn::Set(Tag<T>(), weight[k * values_.stride(2)]);
#pragma GCC unroll 4
        for (int v = 0; v < kVectors; ++v) {
          const Vector<T> terms = factor_.load(operands + k * factor_.stride(1) + v * step, 2,
                                               columns.size() - v * kLanes<T>);
          sums[v] = multiply_add(scale, terms, sums[v]);
        }
      }
    }
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) Base::add_to(totals + v * kLanes<T>, sums[v]);
  }

  FoldOperand<T> factor_;
  IndexVector positions_;
  std::int64_t entries_;
  std::int64_t depth_;
  std::uint64_t extent_;
  bool is_packed_;
};

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
