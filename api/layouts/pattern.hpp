// Where the stored values of a tensor lie, for each layout but Strided.
#pragma once

#include <cstdint>

#include "tercet/tensor.hpp"

namespace tercet::layouts {

bool is_compressed(Layout layout);
bool is_sparse(Layout layout);
bool has_blocks(Layout layout);
/// Whether the offsets of a compressed layout are of its columns.
bool is_by_columns(Layout layout);

/// An entry is what one index names: an element, or a block of them. Either may have dense axes.
struct Pattern {
  Layout layout = Layout::Sparse;
  /// The axes that are not dense. For Mkldnn, only the channels.
  Dims shape{};
  Dims block{};
  Tensor offsets{};
  Tensor indices{};
  std::int64_t entries = 0;  ///< In each matrix of a batch.
  bool is_coalesced = true;

  int rank() const { return shape.size(); }
  DataType index_type() const { return offsets.defined() ? offsets.type() : indices.type(); }
  /// Of a compressed layout; any other has none.
  Dims batch() const { return shape.slice(0, is_compressed(layout) ? rank() - 2 : 0); }
  std::int64_t block_size() const { return block.product(); }
  /// `shape`, counted in blocks.
  Dims shape_in_blocks() const;
  /// Of a compressed layout: the rows or columns of blocks that have an offset each.
  std::int64_t lines() const { return shape_in_blocks()[rank() - (is_by_columns(layout) ? 1 : 2)]; }
  /// The axes of the values that come before the dense ones.
  Dims value_axes() const;

  /// With contiguous arrays on the CPU.
  Pattern on_host() const;
};

/// Throws unless the arrays of a pattern on the host have the right types, shapes and contents, and
/// names the entry that is wrong. Returns whether they are sorted, with no duplicates.
bool check_pattern(const Pattern& pattern);

/// A contiguous array of int32 or int64 on the CPU.
class HostIndices {
 public:
  explicit HostIndices(const Tensor& tensor = {});
  /// Uninitialised, and of the narrower type that holds `most`.
  HostIndices(const Dims& shape, std::int64_t most);

  std::int64_t operator[](std::int64_t i) const { return wide_ ? wide_[i] : narrow_[i]; }
  void set(std::int64_t i, std::int64_t value) const {
    if (wide_ != nullptr) {
      wide_[i] = value;
    } else {
      narrow_[i] = static_cast<std::int32_t>(value);
    }
  }
  void prefetch(std::int64_t i) const {
    __builtin_prefetch(wide_ != nullptr ? static_cast<void*>(wide_ + i) : narrow_ + i, 1);
  }
  const Tensor& tensor() const { return tensor_; }
  std::int64_t size() const { return tensor_.size(); }

 private:
  Tensor tensor_;
  std::int32_t* narrow_ = nullptr;
  std::int64_t* wide_ = nullptr;
};

std::int64_t longest_line(const HostIndices& offsets);
inline std::int64_t longest_row(const Pattern& jagged_on_host) {
  return longest_line(HostIndices(jagged_on_host.offsets));
}

/// `a`, then `b`.
Dims joined(Dims a, const Dims& b);

}  // namespace tercet::layouts
