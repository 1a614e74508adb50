// How far a GPU's result may be from the CPU's: the error bounds of the two together.
#pragma once

#include <span>
#include <vector>

#include "core/tensor/handles.hpp"

namespace tercet {

struct Allowance {
  /// The margin of a result that depends on the order of its sum, since a part of that overflows.
  static constexpr double kAnyResult = -1;

  int ulps = 0;                   ///< 0 if the results must be the same.
  std::vector<double> margins{};  ///< On top of that, for each element. May be empty.
};

/// `result` is the CPU's, and is not empty.
Allowance allowance_for(const Operator& op, std::span<const Tensor> inputs, const Tensor& result,
                        const BackendPtr& cpu);

/// How far apart two devices' float32 sums may be, as a share of their terms' magnitudes.
double share_of_sum(std::int64_t terms);

/// The elements of a contiguous float64 tensor on the CPU.
std::span<double> reals_of(const Tensor& packed);

}  // namespace tercet
