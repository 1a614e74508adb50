// Reading a box of a view as dense elements of the type that a kernel computes in.
#pragma once

#include <cstddef>
#include <cstdint>

#include "neon/boxes.hpp"
#include "neon/convert.hpp"
#include "neon/scratch.hpp"
#include "neon/strided_copy.hpp"

namespace tercet::neon {

class BoxReader {
 public:
  /// A box has at most `capacity` elements.
  BoxReader(DataType stored, DataType computed, std::int64_t capacity)
      : stored_size_(size_of(stored)),
        convert_(stored == computed ? nullptr : convert_function(stored, computed)),
        converted_at_(aligned_size(capacity * static_cast<std::int64_t>(stored_size_))),
        scratch_bytes_(converted_at_ + (convert_ == nullptr
                                            ? 0
                                            : aligned_size(capacity * static_cast<std::int64_t>(
                                                                          size_of(computed))))) {}

  std::int64_t scratch_bytes() const { return scratch_bytes_; }

  /// The elements in row-major order: where they lie if they can be used there, else in `scratch`.
  const std::byte* read(const std::byte* first, const Dims& strides, const Dims& extents,
                        std::byte* scratch) const {
    std::int64_t count = 1;
    bool is_dense = true;
    for (int axis = extents.size() - 1; axis >= 0; --axis) {
      is_dense = is_dense && (extents[axis] == 1 || strides[axis] == count);
      count *= extents[axis];
    }
    if (!is_dense) {
      copy_strided(first, strides, scratch, dense_strides(extents), extents, stored_size_);
      first = scratch;
    }
    if (convert_ == nullptr) return first;
    convert_(first, scratch + converted_at_, count);
    return scratch + converted_at_;
  }

 private:
  std::size_t stored_size_;
  ConvertFunction convert_;
  std::int64_t converted_at_;
  std::int64_t scratch_bytes_;
};

}  // namespace tercet::neon
