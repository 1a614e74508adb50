// The walk over segments, chunks and runs. A rule says how one run is folded: fold_one() has its
// vectors along the entries, for results of one column, and fold() across a tile of columns.
#include "neon/segments/fold.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/segments/fold.cpp"
#include <hwy/foreach_target.h>

#include "neon/segments/extremes-inl.hpp"
#include "neon/segments/sums-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {
namespace {

template <class Rule, bool kHasOneColumn>
class Walk {
  using State = typename Rule::State;
  static_assert(sizeof(State) <= FoldShape::kPartialBytes);
  static constexpr std::int64_t kTile = kHasOneColumn ? 1 : Rule::kTile;

 public:
  static void fold_chunks(const FoldJob& job, Window slots) {
    Walk walk(job);
    for (std::int64_t slot = slots.begin; slot < slots.end; ++slot) walk.fold_chunk(slot);
  }

  static void fold_segments(const FoldJob& job, Window segments) {
    Walk walk(job);
    if (kHasOneColumn && walk.rows() == 1) return walk.fold_lines(job, segments);
    for (std::int64_t s = segments.begin; s < segments.end; ++s) walk.fold_segment(s);
  }

 private:
  explicit Walk(const FoldJob& job)
      : rule_(job),
        segments_(job.segments),
        output_(job.output),
        partials_(reinterpret_cast<State*>(job.partials)),
        view_(job.shape.output),
        run_(job.shape.run),
        chunk_(job.shape.chunk()) {}

  HWY_INLINE std::int64_t rows() const { return view_.shape[1]; }
  HWY_INLINE std::int64_t columns() const { return kHasOneColumn ? 1 : view_.shape[2]; }
  HWY_INLINE Window tile_at(std::int64_t column) const {
    return {column, std::min(columns(), column + kTile)};
  }
  HWY_INLINE State* partials_at(std::int64_t slot, std::int64_t row, Window tile) const {
    return partials_ + (slot * rows() + row) * columns() + tile.begin;
  }

  HWY_INLINE void fold_runs(Window entries, std::int64_t row, Window tile, State* states) {
    for (std::int64_t first = entries.begin; first < entries.end; first += run_) {
      const Window run{first, std::min(entries.end, first + run_)};
      if constexpr (kHasOneColumn) {
        Rule::merge(states[0], rule_.fold_one(run, row));
      } else {
        rule_.fold(run, row, tile, states);
      }
    }
  }

  // A chunk that starts in a slot holds that slot's last entry.
  void fold_chunk(std::int64_t slot) {
    const std::int64_t last = (slot + 1) * chunk_ - 1;
    const Window entries = segments_.entries_of(segments_.holding(last));
    const std::int64_t first = entries.begin + (last - entries.begin) / chunk_ * chunk_;
    const Window chunk{first, first + chunk_ <= entries.end ? first + chunk_ : first};
    for (std::int64_t row = 0; row < rows(); ++row) {
      for (std::int64_t column = 0; column < columns(); column += kTile) {
        const Window tile = tile_at(column);
        State states[kTile];
        std::fill_n(states, kTile, Rule::identity());
        fold_runs(chunk, row, tile, states);
        std::copy_n(states, tile.size(), partials_at(slot, row, tile));
      }
    }
  }

  // Segments with one result each are mostly so short that the general walk would cost as much.
  HWY_INLINE void fold_lines(const FoldJob& job, Window segments) {
    const Rule rule = rule_;  // Copies stay in registers across the stores.
    const Segments all = segments_;
    for (std::int64_t s = segments.begin; s < segments.end; ++s) {
      if constexpr (requires { rule.fold_usual(job, segments); }) {
        s = rule_.fold_usual(job, {s, segments.end});
        if (s == segments.end) return;
      }
      const Window entries = all.entries_of(s);
      if (HWY_UNLIKELY(entries.size() > run_)) {
        fold_segment(s);
        continue;
      }
      State state = Rule::identity();
      Rule::merge(state, rule.fold_one(entries, 0));
      rule.store(state, entries, 0, 0, output_, view_.offset + s * view_.strides[0]);
    }
  }

  HWY_NOINLINE void fold_segment(std::int64_t segment) {
    const Window entries = segments_.entries_of(segment);
    for (std::int64_t row = 0; row < rows(); ++row) {
      const std::int64_t start = view_.offset + segment * view_.strides[0] + row * view_.strides[1];
      for (std::int64_t column = 0; column < columns(); column += kTile) {
        const Window tile = tile_at(column);
        State states[kTile];
        std::fill_n(states, kTile, Rule::identity());
        Window rest = entries;
        for (; rest.size() >= chunk_; rest.begin += chunk_) {
          const State* partial = partials_at(rest.begin / chunk_, row, tile);
          for (std::int64_t i = 0; i < tile.size(); ++i) Rule::merge(states[i], partial[i]);
        }
        fold_runs(rest, row, tile, states);
        for (std::int64_t i = 0; i < tile.size(); ++i) {
          rule_.store(states[i], entries, row, column + i, output_,
                      start + (column + i) * view_.strides[2]);
        }
      }
    }
  }

  Rule rule_;
  Segments segments_;
  std::byte* output_;
  State* partials_;
  View view_;
  std::int64_t run_;
  std::int64_t chunk_;
};

template <class Rule>
FoldFunctions functions_for(const FoldShape& shape) {
  if (shape.output.shape[2] == 1)
    return {Walk<Rule, true>::fold_chunks, Walk<Rule, true>::fold_segments};
  return {Walk<Rule, false>::fold_chunks, Walk<Rule, false>::fold_segments};
}

template <template <class> class Rule>
FoldFunctions totals_for(const FoldShape& shape) {
  switch (shape.values.type) {
    case DataType::Float: return functions_for<Rule<float>>(shape);
    case DataType::Double: return functions_for<Rule<double>>(shape);
    case DataType::Int32:
    case DataType::Uint32: return functions_for<Rule<std::uint32_t>>(shape);
    default: return functions_for<Rule<std::uint64_t>>(shape);
  }
}

}  // namespace

FoldFunctions fold_for_target(const FoldShape& shape) {
  if (shape.factor.rank() > 0) return totals_for<ProductRule>(shape);
  if (shape.options.op == SegmentOp::Sum) return totals_for<SumRule>(shape);
  return size_of(shape.values.type) == 4 ? functions_for<ExtremeRule<std::int32_t>>(shape)
                                         : functions_for<ExtremeRule<std::int64_t>>(shape);
}

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon {

HWY_EXPORT(fold_for_target);

FoldFunctions find_fold(const FoldShape& shape) {
  return HWY_DYNAMIC_DISPATCH(fold_for_target)(shape);
}

}  // namespace tercet::neon
#endif
