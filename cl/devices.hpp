// Finding the OpenCL devices that can run Tercet's kernels.
#pragma once

#include <vector>

#include "cl/api.hpp"
#include "shaders/driver/gpu_driver.hpp"

namespace tercet::opencl {

struct FoundDevice {
  Api api;
  cl_platform_id platform = nullptr;
  cl_device_id id = nullptr;
  DeviceInfo info;
  GpuLimits limits;
  std::size_t sub_buffer_alignment = 0;
  bool shares_host_memory = false;
  /// Otherwise fma() is a slow routine, which Rusticl miscompiles on Midgard (vtn_opencl.c).
  bool has_fma = false;
  bool has_arm_dot = false;  ///< Its dot products are Arm's, which OpenCL C 1.2 can always name.
};

/// Hardware first. Searches once. Throws unless can_use_gpu_drivers().
const std::vector<FoundDevice>& found_devices();

/// As opencl_advice().
std::string advice();

/// Of the first library that has a device, which is the one that the application links, if any.
const Api& applications_api();

/// The device of an application's queue, which may be a sub-device. Throws if it cannot be used.
FoundDevice device_of(cl_command_queue queue);

}  // namespace tercet::opencl
