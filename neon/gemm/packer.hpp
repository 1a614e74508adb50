// Bringing blocks of an operand into the form that the multiply-add loops read.
#pragma once

#include "neon/convert.hpp"
#include "neon/gemm/operand.hpp"

namespace tercet::neon::gemm {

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

/// Gives blocks of an operand as dense rows of sum_type(type).
class Packer {
 public:
  Packer() = default;
  /// For blocks of up to `rows` by `columns`. Packed rows end in zeros up to a multiple of `lanes`.
  Packer(OperandPtr operand, DataType type, std::int64_t rows, std::int64_t columns,
         std::int64_t lanes, ScratchLayout& layout);

  /// A copy in `scratch`, valid until the next call.
  Source pack(const Bindings& bindings, const Block& block, std::byte* scratch) const;

  /// The block where it lies, if it has that form already; otherwise pack().
  Source fetch(const Bindings& bindings, const Block& block, std::byte* scratch) const {
    return is_ready_ ? operand_->locate(bindings, block) : pack(bindings, block, scratch);
  }

 private:
  Source unconverted(const Bindings& bindings, const Block& block, std::byte* scratch) const;

  OperandPtr operand_;
  ConvertFunction widen_ = nullptr;  // Null if the elements are as wide as the sums.
  bool is_ready_ = false;
  std::int64_t element_size_ = 0;
  std::int64_t sum_size_ = 0;
  std::int64_t lanes_ = 1;
  std::int64_t pitch_ = 0;
  std::int64_t packed_at_ = 0;
  std::int64_t gathered_pitch_ = 0;
  std::int64_t gathered_at_ = 0;
};

}  // namespace tercet::neon::gemm
