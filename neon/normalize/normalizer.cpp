#include "neon/normalize/normalizer.hpp"

#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/normalize/normalizer.cpp"
#include <hwy/foreach_target.h>

#include "neon/math/exponential-inl.hpp"
#include "neon/math/logarithm-inl.hpp"
#include "neon/rows/line-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {
namespace {

HWY_INLINE Vector<double> in_each_lane(double (*function)(double), Vector<double> x) {
  double lanes[kVectorLanes<double>];
  hn::StoreU(x, Tag<double>(), lanes);
  for (double& lane : lanes) lane = function(lane);
  return hn::LoadU(Tag<double>(), lanes);
}

// e^x for x up to 0, or NaN. A result below 2^-125 is lost beside the row's greatest, which is 1.
HWY_INLINE Vector<float> decay(Vector<float> x) {
  return hn::IfThenZeroElse(x < math::splat(-87), math::Exp::common(x));
}
HWY_INLINE Vector<double> decay(Vector<double> x) {
  return in_each_lane([](double lane) { return std::exp(lane); }, x);
}

HWY_INLINE Vector<float> logarithm(Vector<float> x) { return math::evaluate<math::Log>(x); }
HWY_INLINE Vector<double> logarithm(Vector<double> x) {
  return in_each_lane([](double lane) { return std::log(lane); }, x);
}

template <class T, bool kByColumns>
struct LineNormalizer {
  using V = Vector<T>;
  using Limits = std::numeric_limits<T>;

  struct Sums {
    V plain;
    V squares;
  };
  struct Summary {
    V shift;
    Sums sums;
  };

  static HWY_INLINE V splat(T value) { return hn::Set(Tag<T>(), value); }

  // Leaves the exponentials in y. The shift stays finite, so that terms of -inf give 0, even if the
  // chunk has no others. A NaN or +inf reaches the sum through its exponential.
  HWY_INLINE Summary summarize_exponentials() const {
    const V nothing = splat(-Limits::infinity());
    const auto greater = [](V a, V b, auto... /*term*/) HWY_ATTR { return hn::Max(a, b); };
    const V shift =
        line.row_max(line.fold(tile.x, nothing, splat(Limits::lowest()), greater, greater));
    const auto step = [&](V total, V terms, std::int64_t term) HWY_ATTR {
      const V exponentials = decay(terms - shift);
      line.store(exponentials, tile.y, term);
      return total + exponentials;
    };
    return {shift, {line.row_sum(line.fold(tile.x, nothing, splat(0), step, Plus())), splat(0)}};
  }

  HWY_INLINE Summary summarize_moments() const {
    V shift = splat(0);
    if (tile.primitive.op == NormalizeOp::LayerNorm) {
      const V origin = line.first_term(tile.x);
      shift = origin + line.sum_from(origin, tile.x) * splat(1 / static_cast<T>(line.length));
    }
    const auto step = [shift](Sums sums, V terms, std::int64_t /*term*/) HWY_ATTR {
      const V distances = terms - shift;
      return Sums{sums.plain + distances, hn::MulAdd(distances, distances, sums.squares)};
    };
    const auto merge = [](Sums a, Sums b) HWY_ATTR {
      return Sums{a.plain + b.plain, a.squares + b.squares};
    };
    const Sums sums = line.fold(tile.x, shift, Sums{splat(0), splat(0)}, step, merge);
    return {shift, {line.row_sum(sums.plain), line.row_sum(sums.squares)}};
  }

  HWY_INLINE void apply_softmax(const Summary& summary) const {
    const V factor = splat(1) / summary.sums.plain;
    if (tile.stage == NormalizeStage::Whole) {
      line.fill(tile.y,
                [&](std::int64_t term) HWY_ATTR { return line.load(tile.y, term) * factor; });
    } else {
      line.fill(tile.y, [&](std::int64_t term) HWY_ATTR {
        return decay(line.load(tile.x, term) - summary.shift) * factor;
      });
    }
  }

  HWY_INLINE void apply_log_softmax(const Summary& summary) const {
    const V offset = logarithm(summary.sums.plain);
    line.fill(tile.y, [&](std::int64_t term)
                          HWY_ATTR { return (line.load(tile.x, term) - summary.shift) - offset; });
  }

  HWY_INLINE void apply_norm(const Summary& summary) const {
    const V share = splat(1 / static_cast<T>(tile.row_length));
    const bool is_centred = tile.primitive.op == NormalizeOp::LayerNorm;
    const V offset = is_centred ? summary.sums.plain * share : splat(0);
    const V variance = hn::NegMulAdd(offset, offset, summary.sums.squares * share);
    const V factor = splat(1) / hn::Sqrt(hn::Abs(variance) + splat(tile.primitive.epsilon));
    const auto normalized = [&](std::int64_t term) HWY_ATTR {
      return ((line.load(tile.x, term) - summary.shift) - offset) * factor;
    };
    if (tile.scale.data == nullptr) return line.fill(tile.y, normalized);
    const auto apply = [&](const auto& load) HWY_ATTR {
      if (tile.bias.data == nullptr) {
        return line.fill(tile.y, [&](std::int64_t term) HWY_ATTR {
          return normalized(term) * load(tile.scale, term);
        });
      }
      line.fill(tile.y, [&](std::int64_t term) HWY_ATTR {
        return hn::MulAdd(normalized(term), load(tile.scale, term), load(tile.bias, term));
      });
    };
    // The usual case is spared a branch for each vector.
    if (!kByColumns && tile.scale.term_stride == 1 &&
        (tile.bias.data == nullptr || tile.bias.term_stride == 1))
      return apply([&](const RowMatrix& x, std::int64_t term)
                       HWY_ATTR { return line.load(x, term); });
    apply([&](const RowMatrix& x, std::int64_t term)
              HWY_ATTR { return line.load_broadcast(x, term); });
  }

  HWY_INLINE T* summary_values(int which) const {
    return tile.summaries.row<T>(0) + which * tile.summaries.term_stride;
  }

  HWY_INLINE Summary summary() const {
    if (tile.stage == NormalizeStage::Apply) {
      return {line.load_per_row(summary_values(0)),
              {line.load_per_row(summary_values(1)), line.load_per_row(summary_values(2))}};
    }
    const NormalizeOp op = tile.primitive.op;
    const bool is_softmax = op == NormalizeOp::Softmax || op == NormalizeOp::LogSoftmax;
    return is_softmax ? summarize_exponentials() : summarize_moments();
  }

  HWY_INLINE void run() const {
    const Summary found = summary();
    if (tile.stage == NormalizeStage::Summarize) {
      line.store_per_row(found.shift, summary_values(0));
      line.store_per_row(found.sums.plain, summary_values(1));
      line.store_per_row(found.sums.squares, summary_values(2));
    } else if (tile.primitive.op == NormalizeOp::Softmax) {
      apply_softmax(found);
    } else if (tile.primitive.op == NormalizeOp::LogSoftmax) {
      apply_log_softmax(found);
    } else {
      apply_norm(found);
    }
  }

  const NormalizeTile& tile;
  Line<T, kByColumns> line;
};

template <class T, bool kByColumns>
HWY_FLATTEN void normalize_tile(const NormalizeTile& given) {
  const NormalizeTile tile = given;  // No store can alias a copy, so it stays in registers.
  for (std::int64_t row = 0; row < tile.rows; row += Line<T, kByColumns>::kRows) {
    LineNormalizer<T, kByColumns>{tile, {row, tile.terms}}.run();
  }
}

}  // namespace

Normalizer normalizer_for_target(DataType lanes, bool by_columns) {
  if (lanes == DataType::Double) {
    return by_columns ? normalize_tile<double, true> : normalize_tile<double, false>;
  }
  return by_columns ? normalize_tile<float, true> : normalize_tile<float, false>;
}

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon {

HWY_EXPORT(normalizer_for_target);

Normalizer find_normalizer(DataType lanes, bool by_columns) {
  return HWY_DYNAMIC_DISPATCH(normalizer_for_target)(lanes, by_columns);
}

}  // namespace tercet::neon
#endif
