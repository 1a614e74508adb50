#include "cl/program.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "core/base/fail.hpp"

namespace tercet::opencl {
namespace {

/// Without -w, some drivers print their warnings.
std::string build_options(const FoundDevice& device, const GpuCapabilities& uses = {}) {
  const bool needs_version_3 = uses.subgroups || (uses.dot_products && !device.has_arm_dot);
  return fmt::format("-cl-std=CL{} -w{}{}", needs_version_3 ? "3.0" : "1.2",
                     device.has_fma ? "" : " -DLACKS_FMA",
                     device.has_arm_dot ? " -DHAS_ARM_DOT" : "");
}

/// Drivers add options of their own from these.
constexpr std::array kOptionVariables{"POCL_EXTRA_BUILD_FLAGS", "OCLGRIND_BUILD_OPTIONS"};

std::shared_ptr<ClProgram> build(const FoundDevice& device, cl_program code,
                                 const GpuProgramSource& source) {
  const Api& cl = device.api;
  const cl_int status = cl.clBuildProgram(
      code, 1, &device.id, build_options(device, source.uses).c_str(), nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    fail_to_compile(device.info, source,
                    query_text(cl.clGetProgramBuildInfo, code, device.id, CL_PROGRAM_BUILD_LOG));
  }
  check(status, "build a program");

  auto program = std::make_shared<ClProgram>();
  program->kernel =
      create("create a kernel", cl.clCreateKernel, cl.clReleaseKernel, code, "tercet_main");
  program->group_size = source.group_size;
  // A kernel that needs many registers gets smaller groups than the device allows.
  const auto largest_group = query_value<std::size_t>(
      cl.clGetKernelWorkGroupInfo, program->kernel.get(), device.id, CL_KERNEL_WORK_GROUP_SIZE);
  if (source.group_size > largest_group) {
    fail(ErrorCode::DeviceFailure, "{}: {} has groups of {}, but the device can run only {}",
         device.info.name, source.name, source.group_size, largest_group);
  }
  return program;
}

/// Empty if the driver gives none. An application's context may have other devices too.
std::string binary_of(const FoundDevice& device, cl_program code) {
  const auto query = [&](cl_program_info name, auto& values) {
    return device.api.clGetProgramInfo(code, name, std::span(values).size_bytes(), values.data(),
                                       nullptr) == CL_SUCCESS;
  };
  std::array<cl_uint, 1> count{};
  if (!query(CL_PROGRAM_NUM_DEVICES, count)) return {};
  std::vector<cl_device_id> ids(count[0]);
  std::vector<std::size_t> sizes(count[0]);
  if (!query(CL_PROGRAM_DEVICES, ids) || !query(CL_PROGRAM_BINARY_SIZES, sizes)) return {};

  std::vector<std::string> binaries(ids.size());
  std::vector<char*> targets(ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) {
    binaries[i].resize(sizes[i]);
    targets[i] = binaries[i].data();
  }
  const auto ours = std::find(ids.begin(), ids.end(), device.id);
  if (ours == ids.end() || !query(CL_PROGRAM_BINARIES, targets)) return {};
  return std::move(binaries[ours - ids.begin()]);
}

}  // namespace

std::string describe_compiler(const FoundDevice& device) {
  std::string text =
      fmt::format("opencl\n{}\n{}\n{}\n{}\n{}", device.info.hardware, device.info.driver,
                  query_text(device.api.clGetDeviceInfo, device.id, CL_DEVICE_VERSION),
                  query_text(device.api.clGetPlatformInfo, device.platform, CL_PLATFORM_VERSION),
                  build_options(device));
  for (const char* name : kOptionVariables) {
    if (const char* options = std::getenv(name)) text += fmt::format("\n{}={}", name, options);
  }
  return text;
}

CompiledProgram compile_source(const FoundDevice& device, cl_context context,
                               const GpuProgramSource& source, bool wants_binary) {
  const char* text = source.text.c_str();
  const auto code = create("create a program", device.api.clCreateProgramWithSource,
                           device.api.clReleaseProgram, context, 1, &text, nullptr);
  CompiledProgram compiled{build(device, code.get(), source)};
  // Some Malis compile only in clCreateKernel, so the binary is taken after it
  // (viennacl/viennacl-dev#225).
  if (wants_binary) compiled.binary = binary_of(device, code.get());
  return compiled;
}

std::shared_ptr<ClProgram> load_binary(const FoundDevice& device, cl_context context,
                                       const GpuProgramSource& source, std::string_view binary) {
  const std::size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const auto code =
      create("load a program", device.api.clCreateProgramWithBinary, device.api.clReleaseProgram,
             context, 1, &device.id, &size, &bytes, nullptr);
  return build(device, code.get(), source);
}

}  // namespace tercet::opencl
