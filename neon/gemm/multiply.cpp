#include "neon/gemm/unrolling.hpp"
// Only now, so that its setting holds for them too.
#include "neon/gemm/multiply.hpp"

#include <array>
#include <type_traits>
#include <utility>

#include "core/types.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/gemm/multiply.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::gemm::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
constexpr int kLanes = hn::MaxLanes(Tag<T>());

template <class T>
HWY_INLINE const T* row_of(const Source& matrix, std::int64_t row) {
  return reinterpret_cast<const T*>(matrix.address(row));
}

template <class V>
HWY_INLINE V multiply_add(V a, V b, V sum) {
  if constexpr (std::is_floating_point_v<hn::TFromV<V>>) {
    return hn::MulAdd(a, b, sum);
  } else {
    return hn::Add(hn::Mul(a, b), sum);
  }
}

// The register tile. On NEON, 20 sums, 5 vectors of the left and 4 of the right leave 3 registers
// free; AVX2 has only 16 in all. Integers get a small tile, for the sake of code size.
template <class T>
constexpr int kStripRows = std::is_integral_v<T> ? 4 : (HWY_ARCH_ARM ? 5 : 6);
template <class T>
constexpr int kPanelVectors = std::is_integral_v<T> || HWY_TARGET == HWY_AVX2 ? 2 : 4;

template <class T, int kRows, int kVectors>
class RegisterTile {
 public:
  HWY_INLINE explicit RegisterTile(const Source& start) {
    const std::byte* next = start.data;
    TERCET_UNROLLED for (int row = 0; row < kRows; ++row, next += start.row_step) {
      TERCET_OPAQUE(next);
      const T* values = reinterpret_cast<const T*>(next);
      if (start.column_step == 0) {
        TERCET_UNROLLED for (auto& sum : sums_[row]) sum = hn::Set(kTag, *values);
      } else {
        load(values, sums_[row]);
      }
    }
  }

  /// Adds the outer product of the left's column `k` and the right's row `k`.
  HWY_INLINE void add_step(const Source& left, const Source& right, std::int64_t k) {
    Row terms;
    load(row_of<T>(right, k), terms);
    TERCET_UNROLLED for (int row = 0; row < kRows; ++row) {
      add_scaled(row, hn::Set(kTag, row_of<T>(left, row)[k]), terms);
    }
  }

  /// Four steps from one load per row of the left: NEON multiplies by a lane at no cost. Moves
  /// `right` on by those rows.
  HWY_INLINE void add_four_steps(const Source& left, Source& right, std::int64_t k) {
    Row terms;
    load(row_of<T>(right, 0), terms);
    Column factors;
    TERCET_UNROLLED for (int row = 0; row < kRows; ++row) {
      factors[row] = hn::LoadU(kTag, row_of<T>(left, row) + k);
    }
    add_lane<0>(factors, terms, right);
    add_lane<1>(factors, terms, right);
    add_lane<2>(factors, terms, right);
    add_lane<3>(factors, terms, right);
  }

  HWY_INLINE void store(const Target& result) const {
    std::byte* next = result.data;
    TERCET_UNROLLED for (int row = 0; row < kRows; ++row, next += result.row_step) {
      TERCET_OPAQUE(next);
      TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
        hn::StoreU(sums_[row][i], kTag, reinterpret_cast<T*>(next) + i * kLanes<T>);
      }
    }
  }

 private:
  // Not std::array, whose constructor is compiled without the vector target.
  using Row = Vector<T>[kVectors];
  using Column = Vector<T>[kRows];
  static constexpr Tag<T> kTag{};

  static HWY_INLINE void load(const T* values, Row& row) {
    TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
      row[i] = hn::LoadU(kTag, values + i * kLanes<T>);
    }
  }

  HWY_INLINE void add_scaled(int row, Vector<T> factor, const Row& terms) {
    TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
      sums_[row][i] = multiply_add(factor, terms[i], sums_[row][i]);
    }
  }

  // Each half of `terms` is loaded for the next lane while the other is in use.
  template <int kLane>
  HWY_INLINE void add_lane(const Column& factors, Row& terms, Source& right) {
    right.data += right.row_step;
    TERCET_OPAQUE(right.data);
    TERCET_UNROLLED for (int half = 0; half < kVectors; half += 2) {
      const int end = std::min(half + 2, kVectors);
      TERCET_UNROLLED for (int row = 0; row < kRows; ++row) {
        TERCET_UNROLLED for (int i = half; i < end; ++i) {
          sums_[row][i] = multiply_add(hn::Broadcast<kLane>(factors[row]), terms[i], sums_[row][i]);
        }
      }
      if constexpr (kLane == 3) continue;
      TERCET_UNROLLED for (int i = half; i < end; ++i) terms[i] =
          hn::LoadU(kTag, row_of<T>(right, 0) + i * kLanes<T>);
    }
  }

  Row sums_[kRows];
};

template <class T, int kRows, int kVectors>
HWY_INLINE void accumulate(RegisterTile<T, kRows, kVectors>& tile, const Source& left, Source right,
                           std::int64_t depth, bool prefetches) {
  std::int64_t k = 0;
  if constexpr (HWY_ARCH_ARM && kLanes<T> == 4) {
    for (; k + 4 <= depth; k += 4) tile.add_four_steps(left, right, k);
    right.data -= k * right.row_step;
  }
  // The processor does not foresee the next strip's rows, and x86 is through a strip quickly.
  constexpr std::int64_t kLine = 64 / sizeof(T);
  for (; HWY_ARCH_X86 && prefetches && k + kLine <= depth;) {
    TERCET_UNROLLED for (int row = 0; row < kRows; ++row)
        __builtin_prefetch(row_of<T>(left, kRows + row) + k);
    for (const std::int64_t end = k + kLine; k < end; ++k) tile.add_step(left, right, k);
  }
  for (; k < depth; ++k) tile.add_step(left, right, k);
}

// For `rows` that are whole strips.
template <class T, int kRows, int kVectors>
void multiply_strips(const Multiplication& block, Range rows, std::int64_t column) {
  const Source right = block.right.from(0, column);
  const std::int64_t depth = block.depth;
  Source left = block.left.from(rows.first, 0);
  Source start = block.start.from(rows.first, column);
  Target result = block.result.from(rows.first, column);
  const bool prefetches = block.left_is_cold && column == 0;
  for (std::int64_t done = 0; done < rows.count; done += kRows) {
    RegisterTile<T, kRows, kVectors> tile(start);
    accumulate(tile, left, right, depth, prefetches);
    tile.store(result);
    left = left.from(kRows, 0);
    start = start.from(kRows, 0);
    result = result.from(kRows, 0);
  }
}

// multiply_strips for each size up to the full one, so that edges waste no work.
template <class T, int... kIndex>
constexpr auto strip_functions(std::integer_sequence<int, kIndex...> /*indices*/) {
  return std::array{&multiply_strips<T, kIndex % kStripRows<T> + 1, kIndex / kStripRows<T> + 1>...};
}

// A panel of the right stays in the cache while strips of the left pass by.
template <class T>
void multiply_by_panels(const Multiplication& block) {
  constexpr std::int64_t kRows = kStripRows<T>;
  constexpr std::int64_t kColumns = kPanelVectors<T> * kLanes<T>;
  static constexpr auto kFunctions =
      strip_functions<T>(std::make_integer_sequence<int, kRows * kPanelVectors<T>>());
  for (std::int64_t column = 0; column < block.columns; column += kColumns) {
    const std::int64_t vectors = std::min(kColumns, block.columns - column) / kLanes<T>;
    for (const auto& [rows, height] : strips_of(block.rows, kRows)) {
      if (rows.count > 0) kFunctions[(vectors - 1) * kRows + height - 1](block, rows, column);
    }
  }
}

template <class T>
constexpr int kDotChains = 64 / sizeof(T);
template <class T>
constexpr int kDotVectors = kDotChains<T> / kLanes<T>;
template <class T>
using DotChains = Vector<T>[kDotVectors<T>];

// Adds the chains in an order that does not depend on the width of a vector.
template <class T>
HWY_INLINE T fold(const DotChains<T>& chains) {
  constexpr hn::Full128<T> kQuarter;
  constexpr int kCount = kDotChains<T> / 4;
  std::array<T, kDotChains<T>> lanes;
  TERCET_UNROLLED for (int i = 0; i < kDotVectors<T>; ++i) {
    hn::StoreU(chains[i], Tag<T>(), &lanes[i * kLanes<T>]);
  }
  auto quarter = hn::LoadU(kQuarter, lanes.data());
  TERCET_UNROLLED for (int i = 1; i < 4; ++i) {
    quarter = hn::Add(quarter, hn::LoadU(kQuarter, &lanes[i * kCount]));
  }
  hn::StoreU(quarter, kQuarter, lanes.data());
  T sum = lanes[0];
  TERCET_UNROLLED for (int i = 1; i < kCount; ++i) sum += lanes[i];
  return sum;
}

template <class T, int kRows>
void multiply_dots(const Multiplication& block, std::int64_t first_row, std::int64_t column) {
  constexpr Tag<T> kTag;
  const Source left = block.left.from(first_row, 0);
  const T* right = row_of<T>(block.right.transposed(), column);
  const std::int64_t whole = block.depth / kDotChains<T> * kDotChains<T>;

  DotChains<T> chains[kRows];
  TERCET_UNROLLED for (auto& row : chains) {
    TERCET_UNROLLED for (auto& chain : row) chain = hn::Zero(kTag);
  }
  for (std::int64_t k = 0; k < whole; k += kDotChains<T>) {
    TERCET_UNROLLED for (int i = 0; i < kDotVectors<T>; ++i) {
      const auto terms = hn::LoadU(kTag, right + k + i * kLanes<T>);
      TERCET_UNROLLED for (int row = 0; row < kRows; ++row) {
        const auto factors = hn::LoadU(kTag, row_of<T>(left, row) + k + i * kLanes<T>);
        chains[row][i] = multiply_add(factors, terms, chains[row][i]);
      }
    }
  }
  TERCET_UNROLLED for (int row = 0; row < kRows; ++row) {
    T sum = fold<T>(chains[row]);
    for (std::int64_t k = whole; k < block.depth; ++k) sum += row_of<T>(left, row)[k] * right[k];
    sum += *reinterpret_cast<const T*>(block.start.address(first_row + row, column));
    *reinterpret_cast<T*>(block.result.address(first_row + row, column)) = sum;
  }
}

// Four lines of the larger operand at a time meet each line of the smaller.
template <class T>
void multiply_by_dots(const Multiplication& block) {
  if (block.columns > block.rows) {
    return multiply_by_dots<T>({block.right.transposed(), block.left.transposed(),
                                block.start.transposed(), block.result.transposed(), block.columns,
                                block.rows, block.depth});
  }
  for (std::int64_t row = 0; row < block.rows;) {
    const bool four = row + 4 <= block.rows;
    for (std::int64_t column = 0; column < block.columns; ++column) {
      (four ? multiply_dots<T, 4> : multiply_dots<T, 1>)(block, row, column);
    }
    row += four ? 4 : 1;
  }
}

template <class T>
Multiplier multiplier_of() {
  return {multiply_by_panels<T>, multiply_by_dots<T>, kLanes<T>, kStripRows<T>,
          kPanelVectors<T> * kLanes<T>};
}

Multiplier target_multiplier(DataType sums) {
  if (sums == DataType::Float) return multiplier_of<float>();
  if (sums == DataType::Double) return multiplier_of<double>();
  return sums == DataType::Uint32 ? multiplier_of<std::uint32_t>() : multiplier_of<std::uint64_t>();
}

// Filters from `first` on, in runs of kVectors and then in ever shorter ones.
template <int kVectors>
void filter_from(const Filtering& job, std::int64_t first) {
  constexpr std::int64_t kRun = kVectors * kLanes<float>;
  const Source weights{reinterpret_cast<const std::byte*>(job.weights), 0, sizeof(float)};
  for (; first + kRun <= job.count; first += kRun) {
    RegisterTile<float, 1, kVectors> tile({reinterpret_cast<const std::byte*>(&job.start), 0, 0});
    for (std::size_t tap = 0; tap < job.offsets.size(); ++tap) {
      const float* values = job.values + first + job.offsets[tap];
      tile.add_step(weights, {reinterpret_cast<const std::byte*>(values), 0, sizeof(float)}, tap);
    }
    tile.store({reinterpret_cast<std::byte*>(job.sums + first), 0, sizeof(float)});
  }
  if constexpr (kRun > kFilterUnit) filter_from<kVectors / 2>(job, first);
}

void filter(const Filtering& job) { filter_from<8>(job, 0); }

FilterFunction target_filter() { return filter; }

}  // namespace
}  // namespace tercet::neon::gemm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon::gemm {
namespace {

HWY_EXPORT(target_multiplier);
HWY_EXPORT(target_filter);

}  // namespace

DataType sum_type(DataType type) {
  if (type == DataType::Double) return type;
  if (kFloats.contains(type)) return DataType::Float;
  return size_of(type) == 8 ? DataType::Uint64 : DataType::Uint32;
}

Multiplier multiplier(DataType type) {
  return HWY_DYNAMIC_DISPATCH(target_multiplier)(sum_type(type));
}

FilterFunction filter_function() { return HWY_DYNAMIC_DISPATCH(target_filter)(); }

}  // namespace tercet::neon::gemm
#endif
