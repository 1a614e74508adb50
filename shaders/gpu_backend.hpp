// The one GPU back end, over either driver.
#pragma once

#include <memory>

#include "core/backend.hpp"
#include "shaders/driver/gpu_driver.hpp"

namespace tercet {

/// Of the options, it reads those for tuning.
BackendPtr make_gpu_backend(std::unique_ptr<GpuDriver> driver, const DeviceOptions& options = {});

/// GpuDriver::adopt() on the driver of `backend`. Null if that is the CPU.
BufferPtr adopt_buffer(Backend& backend, const CallersBuffer& buffer);

}  // namespace tercet
