// Finding the rows of an array, for the operators that work along some of its axes.
#pragma once

#include <cstdint>
#include <vector>

#include "conformance/reference/reference.hpp"

namespace tercet::conformance {

/// Term j of row i is element `starts[i] + steps[j]`. Both are in row-major order.
struct RowPositions {
  /// Empty `axes` means all.
  RowPositions(const Dims& shape, const Dims& axes);

  std::vector<std::int64_t> starts;
  std::vector<std::int64_t> steps;
};

/// The result of floats that may each be `margins` away from `exact`, and then rounded.
Expected within_margins(const TensorInfo& info, const std::vector<Precise>& exact,
                        const std::vector<double>& margins);

}  // namespace tercet::conformance
