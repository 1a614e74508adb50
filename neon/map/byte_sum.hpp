// The sum of two quantised arrays, quantised again: a residual connection between 8-bit layers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/kernels/expression.hpp"

namespace tercet::neon {

class ByteSum {
 public:
  /// How bytes stand for numbers. For int8, the zero point is 128 higher and `flip` is 0x80.
  struct Coding {
    float scale = 1;
    float zero_point = 0;
    std::uint8_t flip = 0;
  };

  /// If the instruction ends such a sum.
  static std::optional<ByteSum> ending_at(const Expression& expression, int index);

  /// As a BinaryFunction, with the bits that each operator's own function gives.
  void operator()(const void* a, const void* b, void* to, std::size_t count) const;

  std::array<int, 2> operands{};  ///< Instructions, which give 8 bits.
  std::array<Coding, 2> terms{};
  Coding result;
};

}  // namespace tercet::neon
