// Judges results against the reference, and keeps the worst.
#pragma once

#include <cstdint>
#include <span>

#include "core/kernels/element_op.hpp"

namespace tercet::sweep {

/// What one device owes for one operator.
struct Promise {
  ElementOp op = ElementOp::Exp;
  int ulps = 0;  ///< 0 means correctly rounded.
  bool may_flush_subnormals = false;
};

struct Tally {
  std::int64_t inputs = 0;
  std::int64_t failures = 0;
  /// Of the results that are not correctly rounded, so 0 if all are. Infinite for a wrong special
  /// value or sign.
  double worst_ulps = 0;
  float worst_input = 0;

  /// Adds the results `got` at the inputs `x`, whose float64 reference is `exact`.
  void judge(const Promise& promise, std::span<const float> x, std::span<const float> got,
             std::span<const double> exact);

  /// The outcome does not depend on the order of merging.
  void merge(const Tally& other);
};

}  // namespace tercet::sweep
