// Seeded tensors in every layout. Their values are small whole numbers, so that every sum is exact.
#pragma once

#include <random>
#include <vector>

#include "support/tensors.hpp"

namespace tercet::testing {

using Random = std::mt19937_64;

inline constexpr std::array kSparseLayouts{Layout::Sparse, Layout::SparseCsr, Layout::SparseCsc,
                                           Layout::SparseBsr, Layout::SparseBsc};

/// From 0 to `count` - 1.
inline int below(int count, Random& random) { return static_cast<int>(random() % count); }

Tensor ints(const std::vector<std::int32_t>& values);
Tensor floats(const std::vector<float>& values);

/// From -3 to 3.
Tensor whole_numbers(const Dims& shape, Random& random, DataType type = DataType::Float);

struct SparseSample {
  Tensor dense;
  LayoutOptions options;

  /// A Sparse one is shuffled, and has duplicates.
  Tensor in(Layout layout, Random& random) const;
  LayoutOptions options_for(Layout layout) const;
};

/// With up to two batch axes and, if `may_be_hybrid`, dense axes. Every layout can hold it.
SparseSample random_sparse(Random& random, DataType type = DataType::Float,
                           bool may_be_hybrid = true);

/// With empty rows, and values [n, trailing...].
Tensor random_jagged(Random& random, const Dims& trailing, DataType type = DataType::Float);

/// Equal in type, shape and value, whatever their layouts.
::testing::AssertionResult same_values(const Tensor& got, const Tensor& expected);

}  // namespace tercet::testing
