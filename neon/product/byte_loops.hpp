// The vector loops around an 8-bit product: signs and zero points.
#pragma once

#include "neon/convert.hpp"
#include "neon/product/matrix.hpp"

namespace tercet::neon::product {

/// Lines of bytes are padded to a multiple of this.
inline constexpr std::int64_t kLineUnit = 16;

/// What to xor into bytes of type `from` to make them `to`, whose range is 128 higher or lower.
/// Zero for any other pair of types.
constexpr std::uint8_t flip_between(DataType from, DataType to) {
  const bool differ = (from == DataType::Int8 && to == DataType::Uint8) ||
                      (from == DataType::Uint8 && to == DataType::Int8);
  return differ ? 0x80 : 0;
}

/// What that flip adds to each value, and so to the zero points.
constexpr std::uint32_t shift_between(DataType from, DataType to) {
  return from == DataType::Int8 ? flip_between(from, to) : 0U - flip_between(from, to);
}

/// Brings a factor to the type that a kernel reads: by that flip, or else by a cast. Null if there
/// is nothing to do, as between integers of one size whose sums wrap.
ConvertFunction factor_conversion(DataType from, DataType to);

struct ByteLoops {
  /// Xors `flip` into `count` bytes, a multiple of kLineUnit. Returns their sum as int8.
  std::uint32_t (*flip_and_sum)(std::byte* line, std::int64_t count, std::uint8_t flip);
  /// sums[i] -= factor * terms[i], on 32-bit words that wrap.
  void (*subtract_multiple)(std::byte* sums, const std::byte* terms, std::uint32_t factor,
                            std::int64_t count);
  ConvertFunction flip_signs;
};

/// For this machine.
ByteLoops byte_loops();

}  // namespace tercet::neon::product
