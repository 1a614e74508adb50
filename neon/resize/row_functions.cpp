#include "neon/resize/row_functions.hpp"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/resize/row_functions.cpp"
#include <hwy/foreach_target.h>

#include "neon/vector/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {
namespace {

using resizing::kShuffleBytes;
using resizing::Shuffle;
using resizing::WeighedShuffle;

using ShuffleTag = hn::Full128<std::uint8_t>;

HWY_INLINE hn::Vec128<std::uint8_t> shuffled(const std::byte* from, const Shuffle& shuffle) {
  const auto* source = reinterpret_cast<const std::uint8_t*>(from) + shuffle.offset;
  return hn::TableLookupBytesOr0(hn::LoadU(ShuffleTag(), source),
                                 hn::LoadU(ShuffleTag(), shuffle.bytes.data()));
}

void pick(const std::byte* from, const Shuffle* shuffles, std::byte* to, std::int64_t bytes) {
  auto* target = reinterpret_cast<std::uint8_t*>(to);
  const std::int64_t last = bytes - kShuffleBytes;
#pragma GCC unroll 2
  for (std::int64_t i = 0; i < last; i += kShuffleBytes) {
    hn::StoreU(shuffled(from, *shuffles++), ShuffleTag(), target + i);
  }
  hn::StoreU(shuffled(from, *shuffles), ShuffleTag(), target + last);
}

// Sizes that are powers of two, up to a block of 16 floats, become plain loads and stores.
template <std::int64_t kBytes = 64>
void copy_cells(const std::byte* from, std::span<const std::int64_t> offsets, std::byte* to,
                std::int64_t cell_bytes) {
  if constexpr (kBytes > 0) {
    if (cell_bytes != kBytes) return copy_cells<kBytes / 2>(from, offsets, to, cell_bytes);
  }
  const std::int64_t size = kBytes > 0 ? kBytes : cell_bytes;
  for (const std::int64_t offset : offsets) {
    std::memcpy(to, from + offset, size);
    to += size;
  }
}

// Calls `action(tag, i)` on the widest vectors that fit, and then on ever narrower ones.
template <class T, std::size_t kCount = kVectorLanes<T>, class Action>
HWY_INLINE void for_each_vector(std::int64_t begin, std::int64_t end, const Action& action) {
  constexpr auto kLanes = static_cast<std::int64_t>(kCount);
  for (; begin + kLanes <= end; begin += kLanes) action(hn::CappedTag<T, kCount>(), begin);
  if constexpr (kCount > 1) {
    if (begin < end) for_each_vector<T, kCount / 2>(begin, end, action);
  }
}

template <class T>
void add_row(const std::byte* row, double weight, bool is_first, std::byte* sums,
             std::int64_t length) {
  const T* from = reinterpret_cast<const T*>(row);
  T* to = reinterpret_cast<T*>(sums);
  const auto factor = static_cast<T>(weight);
  for_each_vector<T>(0, length, [=](auto d, std::int64_t i) HWY_ATTR {
    const auto term = hn::Mul(hn::LoadU(d, from + i), hn::Set(d, factor));
    hn::StoreU(is_first ? term : hn::Add(hn::LoadU(d, to + i), term), d, to + i);
  });
}

// kTaps is 0 where the count is not known.
template <class T, int kTaps>
void blend_shuffled(const std::byte* from, const WeighedShuffle* shuffles, std::int64_t taps,
                    std::byte* to, std::int64_t bytes) {
  if constexpr (kTaps > 0) {
    if (taps != kTaps) return blend_shuffled<T, 0>(from, shuffles, taps, to, bytes);
  }
  const hn::Full128<T> d;
  const auto term = [=](const WeighedShuffle& tap) HWY_ATTR {
    return hn::Mul(hn::BitCast(d, shuffled(from, tap.shuffle)),
                   hn::LoadU(d, reinterpret_cast<const T*>(tap.weights.data())));
  };
  const auto blend_one = [&](std::byte* target) HWY_ATTR {
    auto sum = term(*shuffles++);
    for (std::int64_t k = 1; k < (kTaps > 0 ? kTaps : taps); ++k)
      sum = hn::Add(sum, term(*shuffles++));
    hn::StoreU(sum, d, reinterpret_cast<T*>(target));
  };
  const std::int64_t last = bytes - kShuffleBytes;
  for (std::int64_t i = 0; i < last; i += kShuffleBytes) blend_one(to + i);
  blend_one(to + last);
}

// With the widest vectors that fit the lanes. The last of a cell overlaps the one before it.
template <class T, std::size_t kCount = kVectorLanes<T>>
void blend_cells(const std::byte* from, const AxisTaps& columns, std::int64_t lanes,
                 std::byte* to) {
  constexpr auto kLanes = static_cast<std::int64_t>(kCount);
  if constexpr (kCount > 1) {
    if (lanes < kLanes) return blend_cells<T, kCount / 2>(from, columns, lanes, to);
  }
  const hn::CappedTag<T, kCount> d;
  const std::int64_t outputs = columns.outputs();
  for (std::int64_t next = 0; next < lanes; next += kLanes) {
    const std::int64_t lane = HWY_MIN(next, lanes - kLanes);
    const T* source = reinterpret_cast<const T*>(from) + lane;
    const auto term = [=](const Tap& tap) HWY_ATTR {
      return hn::Mul(hn::LoadU(d, source + tap.index * lanes),
                     hn::Set(d, static_cast<T>(tap.weight)));
    };
    for (std::int64_t x = 0; x < outputs; ++x) {
      const std::span<const Tap> taps = columns.of(x);
      if (taps.empty()) continue;
      auto sum = term(taps[0]);
      for (const Tap& tap : taps.subspan(1)) sum = hn::Add(sum, term(tap));
      hn::StoreU(sum, d, reinterpret_cast<T*>(to) + x * lanes + lane);
    }
  }
}

template <class T>
void round_row(std::byte* values, std::int64_t length) {
  T* row = reinterpret_cast<T*>(values);
  for_each_vector<T>(0, length, [=](auto d, std::int64_t i) HWY_ATTR {
    hn::StoreU(hn::Round(hn::LoadU(d, row + i)), d, row + i);
  });
}

resizing::MoveFunctions resize_moves() { return {pick, copy_cells<>}; }

resizing::BlendFunctions resize_blends(DataType type) {
  if (type == DataType::Double) {
    return {add_row<double>, blend_shuffled<double, 0>, blend_cells<double>, nullptr};
  }
  return {add_row<float>, blend_shuffled<float, 2>, blend_cells<float>, round_row<float>};
}

}  // namespace
}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon {

HWY_EXPORT(resize_moves);
HWY_EXPORT(resize_blends);

resizing::MoveFunctions resizing::move_functions() { return HWY_DYNAMIC_DISPATCH(resize_moves)(); }

resizing::BlendFunctions resizing::blend_functions(DataType type) {
  return HWY_DYNAMIC_DISPATCH(resize_blends)(type);
}

}  // namespace tercet::neon
#endif
