#include "neon/strided_copy.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <span>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/strided_copy.cpp"
#include <hwy/foreach_target.h>

#include "neon/vector/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {
namespace {

constexpr std::size_t kBytesWorthACall = 512;

struct Axis {
  std::int64_t extent;
  std::int64_t from;  // Strides.
  std::int64_t to;
};

// Shuffles use 128-bit vectors on every target: they are cheap there, and fit short rows.
template <class T>
using Short = hn::Full128<T>;
template <class T>
constexpr std::int64_t kShortLanes = 16 / sizeof(T);

// Calls `action(start)` for runs of kLength that cover [0, extent). The last may overlap.
template <std::int64_t kLength, class Action>
HWY_INLINE void for_each_run(std::int64_t extent, Action action) {
  const std::int64_t last = extent - kLength;
  for (std::int64_t start = 0; start < last; start += kLength) action(start);
  action(last);
}

template <class T>
void copy_elements(const T* from, T* to, Axis outer, Axis inner) {
  if (inner.extent < 8 && outer.extent > inner.extent) std::swap(outer, inner);
  for (std::int64_t i = 0; i < outer.extent; ++i, from += outer.from, to += outer.to) {
#pragma GCC unroll 4
    for (std::int64_t j = 0; j < inner.extent; ++j) {
      std::memcpy(to + j * inner.to, from + j * inner.from, sizeof(T));
    }
  }
}

// Highway 1.0.3 does not reverse bytes.
template <class D>
HWY_INLINE hn::Vec<D> reversed(D d, hn::Vec<D> vector) {
  if constexpr (sizeof(hn::TFromD<D>) == 1) {
    const hn::Repartition<std::uint16_t, D> wide;
    const auto pairs = hn::Reverse(wide, hn::BitCast(wide, vector));
    return hn::BitCast(d, hn::Or(hn::ShiftLeft<8>(pairs), hn::ShiftRight<8>(pairs)));
  } else {
    return hn::Reverse(d, vector);
  }
}

// The two loads share an element, so that neither reads past the last one wanted.
template <class D, class T>
HWY_INLINE hn::Vec<D> load_every_other(D d, const T* from) {
  const auto lower = hn::LoadU(d, from);
  const auto upper = hn::LoadU(d, from + hn::Lanes(d) - 1);
  return hn::ConcatUpperLower(d, hn::ConcatOdd(d, upper, upper), hn::ConcatEven(d, lower, lower));
}

// Fills contiguous rows of at least one vector with what `load` gives, two vectors at a time.
template <int kStep, class D, class T, class Load>
HWY_INLINE void write_rows(D d, const T* from, T* to, Axis rows, std::int64_t extent, Load load) {
  constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(D()));
  for (std::int64_t row = 0; row < rows.extent; ++row, from += rows.from, to += rows.to) {
    const T* source = from;
    T* target = to;
    std::int64_t left = extent;
    for (; left >= 2 * kLanes; left -= 2 * kLanes) {
      const auto first = load(source);
      const auto second = load(source + kStep * kLanes);
      hn::StoreU(first, d, target);
      hn::StoreU(second, d, target + kLanes);
      step_on<2 * kStep * kLanes>(source);
      step_on<2 * kLanes>(target);
    }
    if (left > kLanes) hn::StoreU(load(source), d, target);
    if (left > 0) hn::StoreU(load(source + kStep * (left - kLanes)), d, target + (left - kLanes));
  }
}

// For a source that steps by -1, 0, 1 or 2.
template <class D, class T>
void copy_rows(D d, const T* from, T* to, Axis rows, Axis columns) {
  constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(D()));
  const std::size_t row_bytes = columns.extent * sizeof(T);
  if (columns.from == 0) {
    for (std::int64_t row = 0; row < rows.extent; ++row, from += rows.from, to += rows.to) {
      T value;
      std::memcpy(&value, from, sizeof(T));
      write_rows<0>(d, from, to, {1, 0, 0}, columns.extent,
                    [=](const T* /*source*/) HWY_ATTR { return hn::Set(d, value); });
    }
  } else if (columns.from == -1) {
    write_rows<-1>(d, from, to, rows, columns.extent, [d](const T* source) HWY_ATTR {
      return reversed(d, hn::LoadU(d, source - (kLanes - 1)));
    });
  } else if (columns.from == 2) {
    write_rows<2>(d, from, to, rows, columns.extent,
                  [d](const T* source) HWY_ATTR { return load_every_other(d, source); });
  } else if (row_bytes < kBytesWorthACall) {
    write_rows<1>(d, from, to, rows, columns.extent,
                  [d](const T* source) HWY_ATTR { return hn::LoadU(d, source); });
  } else {
    for (std::int64_t row = 0; row < rows.extent; ++row)
      std::memcpy(to + row * rows.to, from + row * rows.from, row_bytes);
  }
}

// Each round interleaves the first half of the vectors with the second.
template <class T>
HWY_INLINE void transpose_square(const T* from, std::int64_t from_stride, T* to,
                                 std::int64_t to_stride) {
  constexpr std::int64_t kSide = kShortLanes<T>;
  const Short<T> d;
  hn::Vec<Short<T>> lines[kSide];
#pragma GCC unroll 16
  for (std::int64_t k = 0; k < kSide; ++k) lines[k] = hn::LoadU(d, from + k * from_stride);
#pragma GCC unroll 4
  for (std::int64_t done = 1; done < kSide; done *= 2) {
    hn::Vec<Short<T>> mixed[kSide];
#pragma GCC unroll 8
    for (std::int64_t k = 0; k < kSide / 2; ++k) {
      mixed[2 * k] = hn::InterleaveLower(d, lines[k], lines[k + kSide / 2]);
      mixed[2 * k + 1] = hn::InterleaveUpper(d, lines[k], lines[k + kSide / 2]);
    }
#pragma GCC unroll 16
    for (std::int64_t k = 0; k < kSide; ++k) lines[k] = mixed[k];
  }
#pragma GCC unroll 16
  for (std::int64_t k = 0; k < kSide; ++k) hn::StoreU(lines[k], d, to + k * to_stride);
}

// The inner loop runs along the side whose lines lie further apart. Those tend to share a cache
// set, so each should be used up while it is there.
template <class T>
void transpose_squares(const T* from, T* to, Axis rows, Axis columns) {
  constexpr std::int64_t kSide = kShortLanes<T>;
  const bool follows_source = std::abs(columns.from) > rows.to;
  const Axis outer = follows_source ? columns : rows;
  const Axis inner = follows_source ? rows : columns;
  for (std::int64_t outer_done = 0; outer_done < outer.extent; outer_done += kSide) {
    const std::int64_t i = std::min(outer_done, outer.extent - kSide);
    for (std::int64_t inner_done = 0; inner_done < inner.extent; inner_done += kSide) {
      const std::int64_t j = std::min(inner_done, inner.extent - kSide);
      transpose_square(from + i * outer.from + j * inner.from, columns.from,
                       to + i * outer.to + j * inner.to, rows.to);
    }
  }
}

// Splits pixels of 2 to 4 channels into a row per channel.
template <class T>
void deinterleave(const T* from, T* to, Axis channels, Axis pixels) {
  for_each_run<kShortLanes<T>>(pixels.extent, [=](std::int64_t j) HWY_ATTR {
    const Short<T> d;
    hn::Vec<Short<T>> a, b, c, e;
    if (channels.extent == 2) {
      hn::LoadInterleaved2(d, from + 2 * j, a, b);
    } else if (channels.extent == 3) {
      hn::LoadInterleaved3(d, from + 3 * j, a, b, c);
      hn::StoreU(c, d, to + j + 2 * channels.to);
    } else {
      hn::LoadInterleaved4(d, from + 4 * j, a, b, c, e);
      hn::StoreU(c, d, to + j + 2 * channels.to);
      hn::StoreU(e, d, to + j + 3 * channels.to);
    }
    hn::StoreU(a, d, to + j);
    hn::StoreU(b, d, to + j + channels.to);
  });
}

// Joins a row per channel into pixels of 2 to 4 channels.
template <class T>
void interleave(const T* from, T* to, Axis pixels, Axis channels) {
  for_each_run<kShortLanes<T>>(pixels.extent, [=](std::int64_t j) HWY_ATTR {
    const Short<T> d;
    const auto row = [=](int k) HWY_ATTR { return hn::LoadU(d, from + j + k * channels.from); };
    if (channels.extent == 2) {
      hn::StoreInterleaved2(row(0), row(1), d, to + 2 * j);
    } else if (channels.extent == 3) {
      hn::StoreInterleaved3(row(0), row(1), row(2), d, to + 3 * j);
    } else {
      hn::StoreInterleaved4(row(0), row(1), row(2), row(3), d, to + 4 * j);
    }
  });
}

// For a source that is contiguous along `rows`, and a destination that is along `columns`.
template <class T>
void transpose(const T* from, T* to, Axis rows, Axis columns) {
  constexpr std::int64_t kSide = kShortLanes<T>;
  const auto are_channels = [](std::int64_t extent, std::int64_t pixel_stride) {
    return extent >= 2 && extent <= 4 && extent == pixel_stride;
  };
  if (columns.extent >= kSide && are_channels(rows.extent, columns.from)) {
    deinterleave(from, to, rows, columns);
  } else if (rows.extent >= kSide && are_channels(columns.extent, rows.to)) {
    interleave(from, to, rows, columns);
  } else if (rows.extent >= kSide && columns.extent >= kSide) {
    transpose_squares(from, to, rows, columns);
  } else {
    copy_elements(from, to, rows, columns);
  }
}

template <class T>
void copy_plane(const T* from, T* to, Axis rows, Axis columns) {
  const bool has_small_step = columns.from >= -1 && columns.from <= (rows.from == 1 ? 1 : 2);
  if (columns.to == 1 && has_small_step && columns.extent >= kShortLanes<T>) {
    if (columns.extent * sizeof(T) >= HWY_MAX_BYTES) {
      copy_rows(Tag<T>(), from, to, rows, columns);
    } else {
      copy_rows(Short<T>(), from, to, rows, columns);
    }
  } else if (columns.to == 1 && rows.from == 1) {
    transpose(from, to, rows, columns);
  } else {
    copy_elements(from, to, rows, columns);
  }
}

// Each of these fills a vector, so no layout needs a shuffle.
using Sixteen = std::array<std::uint64_t, 2>;

void copy_plane(const Sixteen* from, Sixteen* to, Axis rows, Axis columns) {
  const std::size_t row_bytes = columns.extent * sizeof(Sixteen);
  if (columns.from != 1 || columns.to != 1 || row_bytes < kBytesWorthACall) {
    return copy_elements(from, to, rows, columns);
  }
  for (std::int64_t row = 0; row < rows.extent; ++row) {
    std::memcpy(to + row * rows.to, from + row * rows.from, row_bytes);
  }
}

template <class T>
void copy_axes(const std::byte* from, std::byte* to, std::span<const Axis> axes) {
  if (axes.size() == 2) {
    copy_plane(reinterpret_cast<const T*>(from), reinterpret_cast<T*>(to), axes[0], axes[1]);
    return;
  }
  constexpr std::int64_t kSize = sizeof(T);
  const Axis outer = axes.front();
  for (std::int64_t i = 0; i < outer.extent; ++i) {
    copy_axes<T>(from + i * outer.from * kSize, to + i * outer.to * kSize, axes.subspan(1));
  }
}

// Moves last the axis along which the destination is contiguous, and before it the source's.
void order_axes(std::span<Axis> axes) {
  const auto move_last = [](std::span<Axis> among, std::int64_t Axis::*stride) {
    for (Axis& axis : among) {
      if (axis.*stride == 1) std::swap(axis, among.back());
    }
  };
  move_last(axes, &Axis::to);
  move_last(axes.first(axes.size() - 1), &Axis::from);
}

}  // namespace

void copy_box(const std::byte* from, const Dims& from_strides, std::byte* to,
              const Dims& to_strides, const Dims& extents, std::size_t element_size) {
  // Two leading axes that do nothing make a plane of any box.
  std::array<Axis, kMaxRank + 2> axes;
  axes[0] = axes[1] = {1, 0, 0};
  std::size_t end = 2;
  for (int k = 0; k < extents.size(); ++k) {
    Axis axis{extents[k], from_strides[k], to_strides[k]};
    if (axis.extent == 1) continue;
    if (axis.to < 0) {
      const std::int64_t last = (axis.extent - 1) * static_cast<std::int64_t>(element_size);
      from += last * axis.from;
      to += last * axis.to;
      axis = {axis.extent, -axis.from, -axis.to};
    }
    const Axis outer = axes[end - 1];
    if (end > 2 && outer.from == axis.from * axis.extent && outer.to == axis.to * axis.extent) {
      axis.extent *= axes[--end].extent;
    }
    axes[end++] = axis;
  }
  const std::span<Axis> used = std::span(axes).first(end).last(std::max<std::size_t>(end - 2, 2));
  order_axes(used);
  switch (element_size) {
    case 1: return copy_axes<std::uint8_t>(from, to, used);
    case 2: return copy_axes<std::uint16_t>(from, to, used);
    case 4: return copy_axes<std::uint32_t>(from, to, used);
    case 8: return copy_axes<std::uint64_t>(from, to, used);
    default: return copy_axes<Sixteen>(from, to, used);
  }
}

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon {

HWY_EXPORT(copy_box);

void copy_strided(const std::byte* from, const Dims& from_strides, std::byte* to,
                  const Dims& to_strides, const Dims& extents, std::size_t element_size) {
  if (from == to) return;
  HWY_DYNAMIC_DISPATCH(copy_box)(from, from_strides, to, to_strides, extents, element_size);
}

}  // namespace tercet::neon
#endif
