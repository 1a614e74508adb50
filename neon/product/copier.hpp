// Copying matrices between any steps: the inner loops of all packing.
#pragma once

#include "neon/product/matrix.hpp"

namespace tercet::neon::product {

/// A matrix of zeros of any type and extent.
Source zeros();

/// Moves elements of one size. The target lies apart from the source, and is written fastest if its
/// rows or columns are dense. Nothing outside the rectangle's footprint is read, and nothing
/// outside it is written.
class Copier {
 public:
  using Function = void (*)(const Source&, const Target&, std::int64_t, std::int64_t);

  explicit Copier(std::int64_t element_size);

  void copy(const Source& from, const Target& to, std::int64_t rows, std::int64_t columns) const {
    if (to.column_step == element_size_) {
      function_(from, to, rows, columns);
    } else {
      function_(from.transposed(), to.transposed(), columns, rows);
    }
  }

  /// Sets every byte of the elements to `value`.
  void clear(const Target& to, std::int64_t rows, std::int64_t columns, std::byte value = {}) const;

 private:
  std::int64_t element_size_;
  Function function_;
};

}  // namespace tercet::neon::product
