// OpenCL programs, from source or from a binary.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "cl/devices.hpp"
#include "shaders/driver/job_driver.hpp"

namespace tercet::opencl {

struct ClProgram final : JobProgram {
  Handle<cl_kernel> kernel;
  std::size_t group_size = 0;
};

/// All that a binary depends on besides its source.
std::string describe_compiler(const FoundDevice& device);

CompiledProgram compile_source(const FoundDevice& device, cl_context context,
                               const GpuProgramSource& source, bool wants_binary);

/// Throws if the driver rejects `binary`.
std::shared_ptr<ClProgram> load_binary(const FoundDevice& device, cl_context context,
                                       const GpuProgramSource& source, std::string_view binary);

}  // namespace tercet::opencl
