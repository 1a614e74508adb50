// Matrices in memory, whatever their element type, and the arithmetic of cutting them into blocks.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace tercet::neon::product {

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

  friend bool operator==(const Range&, const Range&) = default;
};

/// `count` parts from number `first` on, when [0, total) is cut into parts of `size`.
constexpr Range parts(std::int64_t first, std::int64_t count, std::int64_t size,
                      std::int64_t total) {
  return {first * size, std::min(count * size, total - first * size)};
}

/// Takes the last digit off `number`, in a mixed radix whose last is `radix`.
constexpr std::int64_t take_digit(std::int64_t& number, std::int64_t radix) {
  return radix == 1 ? 0 : std::exchange(number, number / radix) % radix;
}

/// A run of strips that have one height.
struct Strips {
  Range lines;
  std::int64_t height;
};

/// Cuts `count` lines into the fewest strips of at most `height`, all of nearly one size, since a
/// very short one waits on its own sums. The second run may be empty.
constexpr std::array<Strips, 2> strips_of(std::int64_t count, std::int64_t height) {
  const std::int64_t strips = divide_up(count, height);
  const std::int64_t tallest = divide_up(count, strips);
  const std::int64_t shorter_lines = (strips * tallest - count) * (tallest - 1);
  return {{{{0, count - shorter_lines}, tallest},
           {{count - shorter_lines, shorter_lines}, tallest - 1}}};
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

}  // namespace tercet::neon::product
