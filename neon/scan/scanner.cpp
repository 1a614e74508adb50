#include "neon/scan/scanner.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/scan/scanner.cpp"
#include <hwy/foreach_target.h>

#include "neon/rows/line-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {
namespace {

template <class T, bool kByColumns>
HWY_FLATTEN void total_tile(const ScanTile& tile) {
  for (std::int64_t row = 0; row < tile.rows; row += Line<T, kByColumns>::kRows) {
    const Line<T, kByColumns> line{row, tile.terms};
    line.store_per_row(line.sum_from(hn::Zero(Tag<T>()), tile.x),
                       reinterpret_cast<T*>(tile.carries));
  }
}

// A result is the total before its block plus the total within it.
template <class T>
void scan_columns(const ScanTile& given) {
  const ScanTile tile = given;
  const auto* const carries = reinterpret_cast<const T*>(tile.carries);
  for (std::int64_t row = 0; row < tile.rows; row += Line<T, true>::kRows) {
    const Line<T, true> line{row, tile.terms};
    Vector<T> before = carries != nullptr ? line.load_per_row(carries) : hn::Zero(Tag<T>());
    for (std::int64_t term = 0; term < tile.terms;) {
      Vector<T> within = hn::Zero(Tag<T>());
      for (const std::int64_t end = std::min(tile.terms, term + kVectorsPerBlock); term < end;
           ++term) {
        const Vector<T> next = within + line.load(tile.x, term);
        line.store(before + (tile.exclusive ? within : next), tile.y, term);
        within = next;
      }
      before = before + within;
    }
  }
}

// Uses 128-bit vectors on every target, since wider ones shift their lanes slowly.
template <class T>
HWY_INLINE void scan_row(const T* x, T* y, std::int64_t terms, T carry, bool exclusive) {
  constexpr int kLanes = 16 / sizeof(T);
  const hn::Full128<T> d;
  const std::int64_t whole = terms - terms % kLanes;
  auto before = hn::Set(d, carry);
  for (std::int64_t term = 0; term < whole;) {
    auto within = hn::Zero(d);
    const std::int64_t end = std::min(whole, term + kVectorsPerBlock * kLanes);
    for (; term < end; term += kLanes) {
      auto totals = hn::LoadU(d, x + term);
      totals = totals + hn::ShiftLeftLanes<1>(d, totals);
      if constexpr (kLanes == 4) totals = totals + hn::ShiftLeftLanes<2>(d, totals);
      const auto own = exclusive ? hn::ShiftLeftLanes<1>(d, totals) : totals;
      hn::StoreU(before + (within + own), d, y + term);
      within = within + hn::Broadcast<kLanes - 1>(totals);
    }
    before = before + within;
  }
  T total = hn::GetLane(before);
  for (std::int64_t term = whole; term < terms; ++term) {
    const T next = total + x[term];
    y[term] = exclusive ? total : next;
    total = next;
  }
}

template <class T>
void scan_rows(const ScanTile& tile) {
  const auto* const carries = reinterpret_cast<const T*>(tile.carries);
  for (std::int64_t row = 0; row < tile.rows; ++row) {
    scan_row(tile.x.row<T>(row), tile.y.row<T>(row), tile.terms,
             carries != nullptr ? carries[row] : T{0}, tile.exclusive);
  }
}

template <class T>
void accumulate(std::byte* carries, std::int64_t count, std::int64_t stride) {
  std::conditional_t<std::floating_point<T>, double, T> total = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    T& carry = reinterpret_cast<T*>(carries)[i * stride];
    const T own = carry;
    carry = static_cast<T>(total);
    total += own;
  }
}

template <class T>
Scanner scanner_for(bool by_columns) {
  if (by_columns) return {total_tile<T, true>, scan_columns<T>, accumulate<T>};
  return {total_tile<T, false>, scan_rows<T>, accumulate<T>};
}

}  // namespace

Scanner scanner_for_target(DataType lanes, bool by_columns) {
  switch (lanes) {
    case DataType::Float: return scanner_for<float>(by_columns);
    case DataType::Double: return scanner_for<double>(by_columns);
    case DataType::Uint32: return scanner_for<std::uint32_t>(by_columns);
    default: return scanner_for<std::uint64_t>(by_columns);
  }
}

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon {

HWY_EXPORT(scanner_for_target);

Scanner find_scanner(DataType lanes, bool by_columns) {
  return HWY_DYNAMIC_DISPATCH(scanner_for_target)(lanes, by_columns);
}

}  // namespace tercet::neon
#endif
