// Matrices in memory, whatever their element type, and the arithmetic of cutting them into blocks.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace tercet::neon::gemm {

constexpr std::int64_t divide_up(std::int64_t value, std::int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr std::int64_t round_up(std::int64_t value, std::int64_t unit) {
  return divide_up(value, unit) * unit;
}

/// The size, a multiple of `unit`, of the fewest nearly equal parts of about `limit` at most.
constexpr std::int64_t even_part(std::int64_t total, std::int64_t limit, std::int64_t unit = 1) {
  return round_up(divide_up(total, divide_up(total, limit)), unit);
}

/// The indices [first, first + count).
struct Range {
  std::int64_t first = 0;
  std::int64_t count = 0;

  std::int64_t end() const { return first + count; }
};

/// `count` parts from number `first` on, when [0, total) is cut into parts of `size`.
constexpr Range parts(std::int64_t first, std::int64_t count, std::int64_t size,
                      std::int64_t total) {
  return {first * size, std::min(count * size, total - first * size)};
}

/// A run of strips that have one height.
struct Strips {
  Range lines;
  std::int64_t height;
};

/// Cuts `count` lines into strips of at most `height`. Some runs may be empty. The last lines go in
/// two strips of like size, since a very short one waits on its own sums.
constexpr std::array<Strips, 3> strips_of(std::int64_t count, std::int64_t height) {
  const std::int64_t rest = count % height == 0 ? 0 : std::min(count, height + count % height);
  const std::int64_t half = rest > height ? rest / 2 : 0;
  return {{{{0, count - rest}, height},
           {{count - rest, rest - half}, rest - half},
           {{count - half, half}, half}}};
}

/// A rectangle of one matrix of a batch.
struct Block {
  std::int64_t batch = 0;
  Range rows;
  Range columns;

  Block transposed() const { return {batch, columns, rows}; }
};

/// Steps are in bytes, and may be zero or negative.
template <class Byte>
struct Matrix {
  Byte* data = nullptr;
  std::int64_t row_step = 0;
  std::int64_t column_step = 0;

  Byte* address(std::int64_t row, std::int64_t column = 0) const {
    return data + (row * row_step + column * column_step);
  }
  /// The matrix whose first element is this one's (row, column).
  Matrix from(std::int64_t row, std::int64_t column) const {
    return {address(row, column), row_step, column_step};
  }
  Matrix transposed() const { return {data, column_step, row_step}; }
  Matrix<const Byte> read_only() const { return {data, row_step, column_step}; }
};

using Source = Matrix<const std::byte>;
using Target = Matrix<std::byte>;

}  // namespace tercet::neon::gemm
