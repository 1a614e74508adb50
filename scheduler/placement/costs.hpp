// How long kernels and transfers take on a device.
#pragma once

#include <array>
#include <chrono>
#include <string>

#include "core/backend.hpp"
#include "scheduler/threads/cores.hpp"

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

/// Names all that measured costs hold for: the device and its driver, the cores that run or feed
/// it, and the week, so that a measurement on a hot or busy machine does not stay for good.
std::string costs_key(const DeviceInfo& device, const Cores& cores,
                      std::chrono::system_clock::time_point now);

/// Measured the first time that their key is seen, and then kept on disk.
DeviceCosts costs_of(const BackendPtr& backend, const BackendPtr& cpu);

}  // namespace tercet
