// What adopting an application's OpenCL and Vulkan objects has in common.
#pragma once

#include <cstddef>
#include <memory>

#include "tercet/tensor.hpp"

namespace tercet {

class GpuDriver;
struct CallersBuffer;

Device device_over(std::unique_ptr<GpuDriver> driver);

/// As opencl::wrap and vulkan::wrap. `kind` is the API that `buffer` is of.
Tensor tensor_over(const Device& device, DeviceKind kind, const CallersBuffer& buffer,
                   const TensorInfo& info, const Dims& strides, std::size_t offset);

}  // namespace tercet
