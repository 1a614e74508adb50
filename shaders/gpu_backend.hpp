// The one GPU back end, over either driver.
#pragma once

#include <memory>

#include "core/backend.hpp"
#include "core/gpu_driver.hpp"

namespace tercet {

BackendPtr make_gpu_backend(std::unique_ptr<GpuDriver> driver);

}  // namespace tercet
