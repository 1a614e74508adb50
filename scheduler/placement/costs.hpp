// How long kernels and transfers take on a device.
#pragma once

#include <array>

#include "core/backend.hpp"

namespace tercet {

/// All in seconds. Those for transfers are 0 on the CPU.
struct DeviceCosts {
  double per_launch = 0;
  double per_byte = 0;  ///< That a kernel reads or writes.
  /// In a map, a reduction, a matmul and a convolution. Other families count as the nearest.
  std::array<double, 4> per_flop{};
  double per_elementary_function = 0;
  double per_upload = 0;
  double per_download = 0;  ///< It includes waking the host when the GPU is done.
  double per_transferred_byte = 0;

  double of(const KernelSpec& spec) const;
};

/// Measured briefly the first time that this device and driver are seen, and then kept on disk.
DeviceCosts costs_of(const BackendPtr& backend, const BackendPtr& cpu);

}  // namespace tercet
