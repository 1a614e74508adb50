// Holding requests to a GPU's limits. Software drivers run much that a real GPU would not, and no
// driver checks these itself. Each function throws ErrorCode::DeviceFailure on a breach.
#pragma once

#include <cstddef>
#include <string_view>

#include "shaders/driver/gpu_driver.hpp"

namespace tercet {

/// `device` names whose limits they are, for the message.
void check_allocation(std::size_t bytes, const GpuLimits& limits, std::string_view device);
void check_program(const GpuProgramSource& source, const GpuLimits& limits,
                   std::string_view device);
void check_dispatch(const GpuDispatch& dispatch, const GpuLimits& limits, std::string_view device);
void check_range(const Buffer& buffer, std::uint64_t offset, std::uint64_t bytes,
                 std::string_view device);

}  // namespace tercet
