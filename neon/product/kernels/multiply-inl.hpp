// A Multiplication, on any Unit. For this a Unit also has:
//
//   kUnitBytes, kPanelVectors, strip_rows(vectors) and kFinishing;
//   kBlockBytes, the most of a panel that the strips can read again at full speed;
//   Terms, which hold a unit of depth for kLanes columns of the right;
//   and kUnitsPerLoad. If that is 1, broadcast_unit() loads a unit of a row of the left, for
//   multiply_add_in_order(sums, terms, unit), which the compiler leaves where it is. Otherwise
//   load_low() gives Factors, and multiply_add<kLane>() takes one unit of them, as NEON does at no
//   cost.
//
// Or it has an accumulate() of its own.
#pragma once

#include "neon/product/kernels/register_tile-inl.hpp"

namespace tercet::neon::product {
namespace {  // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

/// Steps through a panel of the right.
struct PanelCursor {
  TERCET_INLINE void advance() {
    row += step;
    TERCET_OPAQUE(row);
  }

  /// Weights are used up faster than memory brings them, so the strips of one panel share the
  /// fetching of the panel that follows it.
  TERCET_INLINE void prefetch() {
    __builtin_prefetch(ahead, 0, 2);
    ahead += 64;
  }

  const std::byte* row;
  std::int64_t step;
  const std::byte* ahead;
};

template <class Unit, int kRows, int kVectors>
class Strip {
 public:
  using Tile = RegisterTile<Unit, kRows, kVectors>;
  using Terms = typename Unit::Terms;

  /// Adds the terms that lie from `k` up to `end` in each of the left's `rows`.
  static TERCET_INLINE void add_run(Tile& tile, const std::byte* const (&rows)[kRows],
                                    std::int64_t k, std::int64_t end, PanelCursor& right) {
    constexpr int kGroup = Unit::kUnitsPerLoad > 1 ? Unit::kUnitsPerLoad : 4;
    for (; k + kGroup * Unit::kUnitBytes <= end; k += kGroup * Unit::kUnitBytes) {
      if constexpr (Unit::kUnitsPerLoad > 1) {
        add_lanes<kGroup>(tile, rows, k, right);
      } else {
        TERCET_UNROLLED for (int i = 0; i < kGroup; ++i) {
          add_unit(tile, rows, k + i * Unit::kUnitBytes, right);
          if (i == 1) right.prefetch();  // So that two strips fetch a whole panel.
        }
      }
      right.prefetch();
    }
    for (; k < end; k += Unit::kUnitBytes) {
      if constexpr (Unit::kUnitsPerLoad > 1) {
        add_lanes<1>(tile, rows, k, right);
      } else {
        add_unit(tile, rows, k, right);
      }
    }
  }

 private:
  static TERCET_INLINE Terms terms_of(const Tile& tile, const PanelCursor& right, int i) {
    if constexpr (requires { Unit::kStored; }) {
      return Unit::template load_widened<Unit::kStored>(right.row + tile.column_of(i) * 2);
    } else {
      return load<Terms>(right.row + tile.column_of(i) * Unit::kUnitBytes);
    }
  }

  static TERCET_INLINE void add_unit(Tile& tile, const std::byte* const (&rows)[kRows],
                                     std::int64_t k, PanelCursor& right) {
    Terms terms[kVectors];
    TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) terms[i] = terms_of(tile, right, i);
    right.advance();
    TERCET_UNROLLED for (int r = 0; r < kRows; ++r) {
      const auto unit = Unit::broadcast_unit(rows[r] + k);
      TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
        tile.sums[r][i] = Unit::multiply_add_in_order(tile.sums[r][i], terms[i], unit);
      }
    }
  }

  // All loads come first, or an in-order core waits for each.
  template <int kUnits>
  static TERCET_INLINE void add_lanes(Tile& tile, const std::byte* const (&rows)[kRows],
                                      std::int64_t k, PanelCursor& right) {
    Terms terms[kVectors];
    typename Unit::Factors factors[kRows];
    terms[0] = terms_of(tile, right, 0);
    TERCET_UNROLLED for (int r = 0; r < kRows; ++r) {
      factors[r] =
          Unit::template load_low<typename Unit::Factors, kUnits * Unit::kUnitBytes>(rows[r] + k);
    }
    TERCET_UNROLLED for (int i = 1; i < kVectors; ++i) terms[i] = terms_of(tile, right, i);
    add_from_lane<0, kUnits>(tile, factors, terms, right);
  }

  // Each vector of terms is loaded for the next lane while the others are in use.
  template <int kLane, int kUnits, class Factors>
  static TERCET_INLINE void add_from_lane(Tile& tile, const Factors (&factors)[kRows],
                                          Terms (&terms)[kVectors], PanelCursor& right) {
    constexpr bool kIsLast = kLane + 1 == kUnits;
    right.advance();
    TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
      TERCET_UNROLLED for (int r = 0; r < kRows; ++r) {
        tile.sums[r][i] = Unit::template multiply_add<kLane>(tile.sums[r][i], terms[i], factors[r]);
      }
      if constexpr (!kIsLast) terms[i] = terms_of(tile, right, i);
    }
    if constexpr (!kIsLast) add_from_lane<kLane + 1, kUnits>(tile, factors, terms, right);
  }
};

/// For `rows` that are whole strips.
template <class Unit, int kRows, int kVectors>
void multiply_strips(const Multiplication& job, Range rows) {
  using Tile = RegisterTile<Unit, kRows, kVectors>;
  const Destination& to = *job.destination;
  const std::int64_t column = job.columns.first;
  const std::int64_t panel_bytes =
      std::ssize(job.left.runs) * job.left.run_bytes / Unit::kUnitBytes * job.right.row_step;
  PanelCursor right{nullptr, job.right.row_step,
                    job.upcoming != nullptr ? job.upcoming : job.right.data + panel_bytes};
  EvenRows<const std::byte> start{job.start.address(rows.first, column), job.start.row_step};
  EvenRows results = results_at(to, 0, rows.first, column);
  EvenRows addends = addends_at(to, 0, rows.first, column * Tile::kSumBytes);
  for (std::int64_t row = rows.first; row < rows.end(); row += kRows) {
    Tile tile;
    tile.last_column = job.columns.count - Unit::kLanes;
    if (start.step == 0) {
      tile.repeat(start.first);
    } else {
      tile.load_from(start);
    }
    const std::byte* left[kRows];
    TERCET_UNROLLED for (int r = 0; r < kRows; ++r) {
      left[r] = job.left.data + job.left.rows[row + r];
      TERCET_OPAQUE(left[r]);
    }
    if (addends.first != nullptr) {
      TERCET_UNROLLED for (int r = 0; r < kRows; ++r)
          __builtin_prefetch(addends.first + r * addends.step);
    }
    right.row = job.right.data;
    if constexpr (requires { Unit::accumulate(tile, left, job.left, right); }) {
      Unit::accumulate(tile, left, job.left, right);
    } else {
      for (const std::int64_t run : job.left.runs)
        Strip<Unit, kRows, kVectors>::add_run(tile, left, run, run + job.left.run_bytes, right);
    }
    bool is_finished = true;
    if constexpr (requires { Unit::carry(tile, job, row, results); }) {
      Unit::carry(tile, job, row, results);
      is_finished = job.is_last;
    }
    if (is_finished) tile.template finish<Unit::kFinishing>(to.epilogue, column, results, addends);
    start.first += kRows * start.step;
    results.first += kRows * results.step;
    addends.first += kRows * addends.step;
  }
}

/// There is a function for each height of a strip, so that edges waste no work.
template <class Unit, int kVectors, int... kIndex>
void multiply_rows(const Multiplication& job, std::integer_sequence<int, kIndex...> /*heights*/) {
  static constexpr std::array kFunctions{&multiply_strips<Unit, kIndex + 1, kVectors>...};
  for (const auto& [rows, height] : strips_of(std::ssize(job.left.rows), sizeof...(kIndex))) {
    if (rows.count > 0) kFunctions[height - 1](job, rows);
  }
}

template <class Unit, int kVectors = Unit::kPanelVectors>
void multiply(const Multiplication& job) {
  if constexpr (kVectors > 1) {
    if (job.columns.count <= (kVectors - 1) * Unit::kLanes)
      return multiply<Unit, kVectors - 1>(job);
  }
  multiply_rows<Unit, kVectors>(job, std::make_integer_sequence<int, Unit::strip_rows(kVectors)>());
}

/// A Unit of floats whose right is stored in 16 bits, which its load_widened() reads.
template <class Unit, DataType kType>
struct Widening : Unit {
  static constexpr DataType kStored = kType;
  static constexpr int strip_rows(int /*vectors*/) { return 4; }
};

/// Adds to `totals` the products of one line with each of kLines others, over `bytes` of them.
template <class Unit, int kLines>
void add_dots(const std::byte* shared, const std::byte* const* lines, std::int64_t bytes,
              typename Unit::Element* totals) {
  using Vector = typename Unit::Vector;
  using Element = typename Unit::Element;
  constexpr int kChains = kLines == 1 ? 4 : 2;
  constexpr std::int64_t kVectorBytes = sizeof(Vector);
  Vector sums[kLines][kChains]{};
  std::int64_t k = 0;
  for (; k + kChains * kVectorBytes <= bytes; k += kChains * kVectorBytes) {
    TERCET_UNROLLED for (int i = 0; i < kChains; ++i) {
      const auto terms = load<Vector>(shared + k + i * kVectorBytes);
      TERCET_UNROLLED for (int line = 0; line < kLines; ++line) {
        sums[line][i] = Unit::multiply_add(sums[line][i], terms,
                                           load<Vector>(lines[line] + k + i * kVectorBytes));
      }
    }
  }
  TERCET_UNROLLED for (int line = 0; line < kLines; ++line) {
    TERCET_UNROLLED for (int i = 1; i < kChains; ++i) sums[line][0] += sums[line][i];
    TERCET_UNROLLED for (int lane = 0; lane < Unit::kLanes; ++lane) {
      totals[line] += sums[line][0][lane];
    }
    for (std::int64_t rest = k; rest < bytes; rest += sizeof(Element))
      totals[line] += load<Element>(shared + rest) * load<Element>(lines[line] + rest);
  }
}

/// Four lines of the larger factor at a time meet each line of the smaller.
template <class Unit>
void multiply_by_dots(const Multiplication& job) {
  using Element = typename Unit::Element;
  const std::int64_t rows = std::ssize(job.left.rows);
  const bool by_rows = rows >= job.columns.count;
  const std::int64_t many = by_rows ? rows : job.columns.count;
  const std::int64_t few = by_rows ? job.columns.count : rows;
  for (std::int64_t first = 0; first < many; first += 4) {
    for (std::int64_t other = 0; other < few; ++other) {
      const std::byte* factors[2][4];
      std::byte* results[4];
      Element totals[4];
      for (int i = 0; i < 4; ++i) {
        const std::int64_t line = first + i < many ? first + i : first;
        const std::int64_t row = by_rows ? line : other;
        const std::int64_t column = by_rows ? other : line;
        factors[0][i] = job.left.data + job.left.rows[row] + job.left.runs[0];
        factors[1][i] = job.right.address(0, column);
        totals[i] = load<Element>(job.start.address(row, job.columns.first + column));
        results[i] = job.destination->rows.address(row, job.columns.first + column);
      }
      add_dots<Unit, 4>(factors[by_rows ? 1 : 0][0], factors[by_rows ? 0 : 1], job.left.run_bytes,
                        totals);
      for (int i = 0; i < 4; ++i) store(totals[i], results[i]);
    }
  }
}

/// The tile of a Unit's record. The rest is up to the caller.
template <class Unit>
constexpr ProductKernel product_kernel(std::string_view name, CpuFeature needs,
                                       Arithmetic arithmetic, std::array<DataType, 3> types,
                                       const WinogradKernels* winograd = nullptr) {
  using Vector = typename Unit::Vector;
  constexpr std::int64_t kDepthUnit = Unit::kUnitBytes / sizeof(typename Unit::Element);
  constexpr bool kIsPlain = std::is_same_v<Vector, typename Unit::Terms> && kDepthUnit == 1 &&
                            sizeof(typename Unit::Element) > 2;
  void (*dots)(const Multiplication&) = nullptr;
  if constexpr (kIsPlain) dots = multiply_by_dots<Unit>;
  constexpr std::int64_t kPanelBytes = Unit::kPanelVectors * Unit::kLanes * Unit::kUnitBytes;
  constexpr std::int64_t kUnits = Unit::kBlockBytes / kPanelBytes;
  ProductKernel kernel{name,
                       needs,
                       arithmetic,
                       types[0],
                       types[1],
                       types[2],
                       kDepthUnit,
                       Unit::kFinishing,
                       Unit::kLanes,
                       Unit::kPanelVectors,
                       Unit::strip_rows(Unit::kPanelVectors),
                       kUnits * kDepthUnit,
                       multiply<Unit>,
                       dots,
                       winograd};
  if constexpr (std::is_same_v<typename Unit::Element, float>) {
    kernel.multiply_by_bfloat16 = multiply<Widening<Unit, DataType::BFloat16>>;
    kernel.multiply_by_float16 = multiply<Widening<Unit, DataType::Float16>>;
  }
  return kernel;
}

/// Integers in the compiler's own vectors of kBytes. Their tile is small, for the sake of code
/// size.
template <class T, int kBytes>
struct WrappingUnit {
  using Element = T;
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias of a dependent type.
  typedef T Vector __attribute__((vector_size(kBytes)));
  using Terms = Vector;
  static constexpr std::int64_t kLanes = kBytes / sizeof(T);
  static constexpr std::int64_t kUnitBytes = sizeof(T);
  static constexpr int kUnitsPerLoad = 1;
  static constexpr int kPanelVectors = 2;
  static constexpr std::int64_t kBlockBytes = 16 << 10;
  static constexpr Finishing kFinishing = Finishing::Nothing;
  static constexpr int strip_rows(int /*vectors*/) { return 4; }

  static TERCET_INLINE Vector broadcast_unit(const std::byte* from) {
    return Vector{} + load<T>(from);
  }
  static TERCET_INLINE Vector multiply_add(Vector sums, Vector a, Vector b) { return sums + a * b; }
  static TERCET_INLINE Vector multiply_add_in_order(Vector sums, Vector a, Vector b) {
    return multiply_add(sums, a, b);
  }
};

template <int kBytes>
constexpr ProductKernel words_kernel() {
  using enum DataType;
  return product_kernel<WrappingUnit<std::uint32_t, kBytes>>(
      "", CpuFeature::Baseline, Arithmetic::Words, {Uint32, Uint32, Uint32});
}

template <int kBytes>
constexpr ProductKernel long_words_kernel() {
  using enum DataType;
  return product_kernel<WrappingUnit<std::uint64_t, kBytes>>(
      "", CpuFeature::Baseline, Arithmetic::LongWords, {Uint64, Uint64, Uint64});
}

}  // namespace
}  // namespace tercet::neon::product
