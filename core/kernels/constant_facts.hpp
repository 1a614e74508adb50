// What a back end is told of a constant operand while it prepares a kernel.
#pragma once

#include <cstdint>
#include <optional>

#include "core/tensor/buffer.hpp"
#include "core/tensor/view.hpp"

namespace tercet {

/// It never sees the values themselves, so one routine serves all constants with the same facts,
/// such as those of a transformer's layers. The default says nothing.
struct ConstantFacts {
  std::optional<std::uint8_t> uniform_byte{};  ///< If it has 8 bits, and one value throughout.
  bool is_finite = false;                      ///< It is float32, with no infinity or NaN.
  std::int64_t magnitude_bound = INT64_MAX;    ///< If it is int32, a power of two.

  friend bool operator==(const ConstantFacts&, const ConstantFacts&) = default;
};

/// Of `view` of a host buffer, which may be unaligned. Of a large one it says nothing.
ConstantFacts facts_of(const Buffer& buffer, const View& view);

/// The bits for a Constant instruction, if `view` of the host buffer is one number over and over.
std::optional<std::uint64_t> uniform_bits(const Buffer& buffer, const View& view);

}  // namespace tercet
