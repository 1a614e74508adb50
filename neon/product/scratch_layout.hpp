// Sharing out a product's scratch memory.
#pragma once

#include "core/tensor/buffer.hpp"
#include "neon/product/matrix.hpp"
#include "tercet/data_type.hpp"

namespace tercet::neon::product {

inline std::int64_t bytes_of(DataType type) { return static_cast<std::int64_t>(size_of(type)); }

/// Hands out the parts of a kernel's scratch memory, each on cache lines of its own.
class ScratchLayout {
 public:
  /// The offset of `bytes` more.
  std::int64_t reserve(std::int64_t bytes) {
    const std::int64_t offset = bytes_;
    bytes_ += round_up(bytes, kHostAlignment);
    return offset;
  }
  std::size_t bytes() const { return bytes_; }

 private:
  std::int64_t bytes_ = 0;
};

/// The step between rows of `bytes` in scratch memory: an odd number of cache lines, so that a
/// column spreads over every set of the cache.
constexpr std::int64_t row_pitch(std::int64_t bytes) {
  return (divide_up(bytes, kHostAlignment) | 1) * kHostAlignment;
}

}  // namespace tercet::neon::product
