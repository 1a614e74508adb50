// Writing finished sums to the output.
#pragma once

#include "neon/convert.hpp"
#include "neon/gemm/copier.hpp"
#include "neon/gemm/multiply.hpp"

namespace tercet::neon::gemm {

/// Rounds or wraps dense rows of sum_type(type) to dense rows of `type`.
class Storer {
 public:
  explicit Storer(DataType type)
      : copier_(size_of(type)),
        narrow_(size_of(type) < size_of(sum_type(type)) ? convert_function(sum_type(type), type)
                                                        : nullptr) {}

  /// If so, sums may just as well be written straight to the output.
  bool only_copies() const { return narrow_ == nullptr; }

  void store(const Source& sums, const Target& to, std::int64_t rows, std::int64_t columns) const {
    if (only_copies()) return copier_.copy(sums, to, rows, columns);
    for (std::int64_t row = 0; row < rows; ++row) {
      narrow_(sums.address(row), to.address(row), columns);
    }
  }

 private:
  Copier copier_;
  ConvertFunction narrow_;
};

}  // namespace tercet::neon::gemm
