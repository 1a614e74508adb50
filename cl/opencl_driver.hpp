// The OpenCL driver, which is opened at run time.
#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <memory>
#include <vector>

#include "shaders/driver/gpu_driver.hpp"

namespace tercet {

/// Named "opencl:0" onwards, hardware first. Empty if there is no library, platform or device.
std::vector<DeviceInfo> list_opencl_devices();

/// What may make a missing GPU appear in that list. Empty if nothing is known to.
std::string opencl_advice();

/// `index` is a position in list_opencl_devices().
std::unique_ptr<GpuDriver> open_opencl_driver(std::size_t index, const GpuFeatures& features = {});

/// A driver that runs everything on the application's queue.
std::unique_ptr<GpuDriver> adopt_opencl_queue(cl_context context, cl_command_queue queue);
/// Throws if kernels cannot use it.
CallersBuffer describe_opencl_buffer(cl_mem buffer);

}  // namespace tercet
