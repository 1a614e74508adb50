// Any function from 8 bits to 8 bits, as a table: an activation between two quantised layers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/kernels/expression.hpp"

namespace tercet::neon {

class ByteTable {
 public:
  using Entries = std::array<std::uint8_t, 256>;

  /// The table of an expression whose only input is number 0. Its result has 8 bits too.
  explicit ByteTable(const Expression& expression);

  /// As a UnaryFunction.
  void operator()(const void* from, void* to, std::size_t count) const {
    function_(entries_, static_cast<const std::uint8_t*>(from), static_cast<std::uint8_t*>(to),
              count);
  }

 private:
  Entries entries_{};
  void (*function_)(const Entries&, const std::uint8_t*, std::uint8_t*, std::size_t);
};

}  // namespace tercet::neon
