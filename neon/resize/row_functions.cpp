#include "neon/resize/row_functions.hpp"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/resize/row_functions.cpp"
#include <hwy/foreach_target.h>

#include "neon/vector/arithmetic-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {
namespace {

using resizing::kShuffleBytes;
using resizing::Shuffle;

using ShuffleTag = hn::Full128<std::uint8_t>;

struct Picked {
  HWY_INLINE hn::Vec128<std::uint8_t> operator()(const std::byte* from,
                                                 const Shuffle& shuffle) const {
    const auto* source = reinterpret_cast<const std::uint8_t*>(from) + shuffle.offset;
    return hn::TableLookupBytesOr0(hn::LoadU(ShuffleTag(), source),
                                   hn::LoadU(ShuffleTag(), shuffle.bytes.data()));
  }
};

template <class T>
struct Weighed {
  HWY_INLINE hn::Vec128<T> operator()(const std::byte* from, const Shuffle& shuffle) const {
    const hn::Full128<T> d;
    return hn::Mul(hn::BitCast(d, Picked()(from, shuffle)),
                   hn::LoadU(d, reinterpret_cast<const T*>(shuffle.weights.data())));
  }
};

struct Merge {
  template <class V>
  HWY_INLINE V operator()(V a, V b) const {
    return hn::Or(a, b);
  }
};

// kUsual, a count of shuffles per vector, gets a loop of its own.
template <int kUsual, class Term, class Combine>
void run_shuffles(const std::byte* from, const Shuffle* shuffles, std::int64_t per_vector,
                  std::byte* to, std::int64_t bytes) {
  if constexpr (kUsual > 0) {
    if (per_vector != kUsual)
      return run_shuffles<0, Term, Combine>(from, shuffles, per_vector, to, bytes);
    per_vector = kUsual;
  }
  const auto make_vector = [&](std::byte* target) HWY_ATTR {
    auto result = Term()(from, *shuffles++);
    for (std::int64_t k = 1; k < per_vector; ++k)
      result = Combine()(result, Term()(from, *shuffles++));
    hn::StoreU(hn::BitCast(ShuffleTag(), result), ShuffleTag(),
               reinterpret_cast<std::uint8_t*>(target));
  };
  const std::int64_t last = bytes - kShuffleBytes;
#pragma GCC unroll 2
  for (std::int64_t i = 0; i < last; i += kShuffleBytes) make_vector(to + i);
  make_vector(to + last);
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

resizing::MoveFunctions resize_moves() { return {run_shuffles<1, Picked, Merge>, copy_cells<>}; }

resizing::BlendFunctions resize_blends(DataType type) {
  if (type == DataType::Double) {
    return {add_row<double>, run_shuffles<0, Weighed<double>, Plus>, blend_cells<double>, nullptr};
  }
  return {add_row<float>, run_shuffles<2, Weighed<float>, Plus>, blend_cells<float>,
          round_row<float>};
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
