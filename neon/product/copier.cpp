#include "neon/product/copier.hpp"

#include <array>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/product/copier.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::product::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <int kBytes>
HWY_INLINE void copy_chunk(const std::byte* from, std::byte* to) {
  constexpr hn::CappedTag<std::uint8_t, kBytes> kTag;
  constexpr std::size_t kStep = hn::MaxLanes(kTag);
  hn::Vec<decltype(kTag)> parts[kBytes / kStep]{};  // All loads first, so that they can be paired.
#pragma GCC unroll 4
  for (std::size_t i = 0; i < kBytes; i += kStep)
    parts[i / kStep] = hn::LoadU(kTag, reinterpret_cast<const std::uint8_t*>(from) + i);
#pragma GCC unroll 4
  for (std::size_t i = 0; i < kBytes; i += kStep)
    hn::StoreU(parts[i / kStep], kTag, reinterpret_cast<std::uint8_t*>(to) + i);
}

// Uses the largest chunk that fits. Here and below, the last step overlaps the one before it, so
// that no scalar tail is needed.
template <int kChunk = 64>
void copy_dense_rows(Source from, Target to, std::int64_t rows, std::int64_t bytes) {
  if constexpr (kChunk > 1) {
    if (bytes < kChunk) return copy_dense_rows<kChunk / 2>(from, to, rows, bytes);
  }
  const std::int64_t last = bytes - kChunk;
  if (last == 0) {
#pragma GCC unroll 4
    for (std::int64_t row = 0; row < rows; ++row)
      copy_chunk<kChunk>(from.address(row), to.address(row));
    return;
  }
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::byte* source = from.address(row);
    std::byte* target = to.address(row);
    for (std::int64_t i = 0; i < last; i += kChunk) copy_chunk<kChunk>(source + i, target + i);
    copy_chunk<kChunk>(source + last, target + last);
  }
}

// For a convolution of stride 2, and more than 16 bytes of columns.
template <class T, int kLanes = hn::MaxLanes(hn::ScalableTag<T>())>
void copy_alternate_columns(Source from, Target to, std::int64_t rows, std::int64_t columns) {
  if constexpr (kLanes * sizeof(T) > 16) {
    if (columns <= kLanes) return copy_alternate_columns<T, kLanes / 2>(from, to, rows, columns);
  }
  constexpr hn::CappedTag<T, kLanes> kTag;
  const std::int64_t last = columns - kLanes;
  for (std::int64_t row = 0; row < rows; ++row) {
    const T* source = reinterpret_cast<const T*>(from.address(row));
    T* target = reinterpret_cast<T*>(to.address(row));
    for (std::int64_t i = 0; i < last; i += kLanes) {
      const T* pairs = source + 2 * i;
      hn::StoreU(hn::ConcatEven(kTag, hn::LoadU(kTag, pairs + kLanes), hn::LoadU(kTag, pairs)),
                 kTag, target + i);
    }
    // The element after the last may not exist, so these pairs start one early.
    const T* pairs = source + 2 * last - 1;
    hn::StoreU(hn::ConcatOdd(kTag, hn::LoadU(kTag, pairs + kLanes), hn::LoadU(kTag, pairs)), kTag,
               target + last);
  }
}

template <class T>
constexpr int kSquareSide = 16 / sizeof(T);

// log2(side) perfect shuffles transpose a square of vectors.
template <class T>
HWY_INLINE void transpose_square(Source from, Target to) {
  constexpr int kSide = kSquareSide<T>;
  constexpr hn::Full128<T> kTag;
  hn::Vec128<T> lines[kSide];
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i) {
    lines[i] = hn::LoadU(kTag, reinterpret_cast<const T*>(from.address(0, i)));
  }
#pragma GCC unroll 4
  for (int width = 1; width < kSide; width *= 2) {
    hn::Vec128<T> before[kSide];
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i) before[i] = lines[i];
#pragma GCC unroll 8
    for (int i = 0; i < kSide / 2; ++i) {
      lines[2 * i] = hn::InterleaveLower(kTag, before[i], before[i + kSide / 2]);
      lines[2 * i + 1] = hn::InterleaveUpper(kTag, before[i], before[i + kSide / 2]);
    }
  }
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i) hn::StoreU(lines[i], kTag, reinterpret_cast<T*>(to.address(i)));
}

// For at least a square. Goes down bands of columns one cache line wide, so that each line of the
// source and of the target is finished with at once.
template <class T>
void copy_dense_columns(Source from, Target to, std::int64_t rows, std::int64_t columns) {
  constexpr int kSide = kSquareSide<T>;
  constexpr int kBand = 4 * kSide;
  for (std::int64_t band = 0; band < columns; band += kBand) {
    const std::int64_t band_end = std::min(band + kBand, columns);
    for (std::int64_t i = 0; i < rows; i += kSide) {
      const std::int64_t row = std::min(i, rows - kSide);
      for (std::int64_t j = band; j < band_end; j += kSide) {
        const std::int64_t column = std::min(j, columns - kSide);
        transpose_square<T>(from.from(row, column), to.from(row, column));
      }
    }
  }
}

template <class T>
void copy_elements(Source from, Target to, std::int64_t rows, std::int64_t columns) {
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column) {
      std::memcpy(to.address(row, column), from.address(row, column), sizeof(T));
    }
  }
}

template <class T>
void copy_matrix(const Source& from, const Target& to, std::int64_t rows, std::int64_t columns) {
  constexpr std::int64_t kSize = sizeof(T);
  if (to.column_step != kSize) return copy_elements<T>(from, to, rows, columns);
  if (from.column_step == kSize || columns == 1) {
    copy_dense_rows(from, to, rows, columns * kSize);
  } else if (from.row_step == kSize && std::min(rows, columns) >= kSquareSide<T>) {
    copy_dense_columns<T>(from, to, rows, columns);
  } else if (from.column_step == 2 * kSize && columns * kSize > 16) {
    copy_alternate_columns<T>(from, to, rows, columns);
  } else {
    copy_elements<T>(from, to, rows, columns);
  }
}

Copier::Function copy_function(std::int64_t element_size) {
  switch (element_size) {
    case 1: return copy_matrix<std::uint8_t>;
    case 2: return copy_matrix<std::uint16_t>;
    case 4: return copy_matrix<std::uint32_t>;
    default: return copy_matrix<std::uint64_t>;
  }
}

}  // namespace
}  // namespace tercet::neon::product::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon::product {
namespace {

HWY_EXPORT(copy_function);

constexpr std::int64_t kZeroCount = 64;
constexpr std::array<std::uint64_t, kZeroCount> kZeros{};

template <std::size_t kBytes>
void clear_column(Target to, std::int64_t rows, std::byte value) {
#pragma GCC unroll 4
  for (std::int64_t row = 0; row < rows; ++row)
    std::memset(to.address(row), static_cast<int>(value), kBytes);
}

}  // namespace

Source zeros() { return {reinterpret_cast<const std::byte*>(kZeros.data()), 0, 0}; }

Copier::Copier(std::int64_t element_size)
    : element_size_(element_size), function_(HWY_DYNAMIC_DISPATCH(copy_function)(element_size)) {}

void Copier::clear(const Target& to, std::int64_t rows, std::int64_t columns,
                   std::byte value) const {
  if (columns == 0) return;
  // The margin of a convolution, for which setting up a copy would take longer than making it.
  if (columns == 1 && element_size_ == 1) return clear_column<1>(to, rows, value);
  if (columns == 1 && element_size_ == 4) return clear_column<4>(to, rows, value);
  std::array<std::byte, 64> line{};
  line.fill(value);
  const std::int64_t count = std::ssize(line) / element_size_;
  for (std::int64_t column = 0; column < columns; column += count) {
    copy({line.data(), 0, element_size_}, to.from(0, column), rows,
         std::min(count, columns - column));
  }
}

}  // namespace tercet::neon::product
#endif
