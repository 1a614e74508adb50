#include "driver_fixture.hpp"

#include <fmt/core.h>

#include <array>
#include <numeric>

#if TERCET_OPENCL
#include "cl/opencl_driver.hpp"
#endif
#if TERCET_VULKAN
#include "vulkan/vulkan_driver.hpp"
#endif

namespace tercet::testing {
namespace {

constexpr const char* kOpenClKernel = R"(
__attribute__((reqd_work_group_size({0}, 1, 1)))
kernel void tercet_main(constant uint4* parameters, global uint* x, ulong x_offset,
                        global uint* y, ulong y_offset) {{
  x += x_offset;
  y += y_offset;
  uint i = get_global_id(0);
  uint4 first = parameters[0], last = parameters[63];
  {1}
}})";

constexpr const char* kGlslKernel = R"(#version 450
layout(local_size_x = {0}) in;
layout(binding = 0) uniform Parameters {{ uvec4 parameters[64]; }};
layout(binding = 1) readonly buffer X {{ uint x[]; }};
layout(binding = 2) buffer Y {{ uint y[]; }};
void main() {{
  uint i = gl_GlobalInvocationID.x;
  uvec4 first = parameters[0], last = parameters[63];
  {1}
}})";

}  // namespace

std::ostream& operator<<(std::ostream& stream, const TestDriver& driver) {
  return stream << driver.name;
}

std::vector<TestDriver> plain_drivers() {
  std::vector<TestDriver> drivers;
#if TERCET_OPENCL
  drivers.push_back({"opencl", [] { return open_opencl_driver(0); }});
#endif
#if TERCET_VULKAN
  drivers.push_back({"vulkan", [] { return open_vulkan_driver(0); }});
#endif
  return drivers;
}

std::vector<TestDriver> all_drivers() {
  std::vector<TestDriver> drivers = plain_drivers();
#if TERCET_OPENCL
  drivers.push_back(
      {"opencl_copied", [] { return open_opencl_driver(0, {.shares_host_memory = false}); }});
  drivers.push_back(
      {"opencl_incoherent", [] { return open_opencl_driver(0, {.has_coherent_memory = false}); }});
#endif
#if TERCET_VULKAN
  drivers.push_back(
      {"vulkan_incoherent", [] { return open_vulkan_driver(0, {.has_coherent_memory = false}); }});
  drivers.push_back({"vulkan_staged", [] {
                       return open_vulkan_driver(
                           0, {.shares_host_memory = false, .has_coherent_memory = false});
                     }});
#endif
  return drivers;
}

GpuProgramSource kernel_source(DeviceKind kind, const std::string& statement) {
  const char* const frame = kind == DeviceKind::OpenCl ? kOpenClKernel : kGlslKernel;
  return {.name = "tiny",
          .text = fmt::format(fmt::runtime(frame), kGroupSize, statement),
          .binding_count = 2,
          .group_size = kGroupSize};
}

GpuBinding whole(const BufferPtr& buffer) { return {buffer, 0, buffer->size()}; }

Words counting(std::size_t count) {
  Words words(count);
  std::iota(words.begin(), words.end(), 0);
  return words;
}

BufferPtr DriverTest::upload(const Words& words) const {
  const auto bytes = std::as_bytes(std::span(words));
  BufferPtr buffer = driver->allocate(bytes.size());
  driver->write(bytes, buffer, 0);
  return buffer;
}

Words DriverTest::download(const BufferPtr& buffer) const {
  Words words(buffer->size() / sizeof(std::uint32_t));
  driver->read(buffer, 0, std::as_writable_bytes(std::span(words)));
  return words;
}

void DriverTest::affine(const GpuBinding& x, const GpuBinding& y, std::uint32_t scale,
                        std::uint32_t shift) {
  if (!affine_program) {
    affine_program =
        driver->compile(kernel_source(driver->info().kind, "y[i] = x[i] * first.x + last.w;"));
  }
  std::array<std::uint32_t, kMaxGpuParameters> parameters{scale};
  parameters.back() = shift;
  const std::array bindings{x, y};
  const std::uint32_t groups = y.bytes / sizeof(std::uint32_t) / kGroupSize;
  driver->dispatch({affine_program, bindings, parameters, groups});
}

}  // namespace tercet::testing
