// Runs a unary operator over the float32 bit patterns, and compares it with float64 libm.
#pragma once

#include <cstdint>
#include <vector>

#include "core/kernels/element_op.hpp"
#include "sweep/tally.hpp"
#include "tercet/device.hpp"

namespace tercet::sweep {

struct SweepOptions {
  /// Takes every stride-th magnitude with both signs. Above 1, it adds hard_magnitudes().
  std::uint32_t stride = 1;
  int threads = 1;  ///< No result depends on it.
};

/// The unary operators and activations that take float32.
std::vector<ElementOpRow> swept_operators();

Promise promise_of(const ElementOpRow& row, const DeviceInfo& device);

Tally sweep_operator(const ElementOpRow& row, const Device& device, const SweepOptions& options);

}  // namespace tercet::sweep
