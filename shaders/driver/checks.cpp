#include "shaders/driver/checks.hpp"

#include <cstdint>

#include "core/base/fail.hpp"

namespace tercet {
namespace {

void check_between(std::string_view device, std::string_view what, std::uint64_t value,
                   std::uint64_t least, std::uint64_t most) {
  if (value < least || value > most) {
    fail(ErrorCode::DeviceFailure, "{}: {} is {}; it must be from {} to {}", device, what, value,
         least, most);
  }
}

void check_multiple(std::string_view device, std::string_view what, std::uint64_t value,
                    std::uint64_t unit) {
  if (value % unit != 0) {
    fail(ErrorCode::DeviceFailure, "{}: {} is {}; it must be a multiple of {}", device, what, value,
         unit);
  }
}

void check_size(std::string_view device, std::string_view what, std::uint64_t bytes,
                std::uint64_t most) {
  check_between(device, what, bytes, kGpuBufferPadding, most);
  check_multiple(device, what, bytes, kGpuBufferPadding);
}

}  // namespace

void check_allocation(std::size_t bytes, const GpuLimits& limits, std::string_view device) {
  check_size(device, "a buffer's size in bytes", bytes, limits.max_buffer_bytes);
}

void check_program(const GpuProgramSource& source, const GpuLimits& limits,
                   std::string_view device) {
  check_between(device, "the group size of " + source.name, source.group_size, 1,
                limits.max_group_size);
  check_between(device, "the binding count of " + source.name, source.binding_count, 1,
                limits.max_bindings);
  check_between(device, "the shared memory of " + source.name, source.shared_bytes, 0,
                limits.max_shared_bytes);
  if (common_to(source.uses, limits.capabilities) != source.uses)
    fail(ErrorCode::DeviceFailure, "{}: {} uses a capability that it lacks", device, source.name);
}

void check_dispatch(const GpuDispatch& dispatch, const GpuLimits& limits, std::string_view device) {
  check_between(device, "a dispatch's group count", dispatch.group_count, 1,
                limits.max_group_count);
  check_between(device, "a dispatch's parameter count", dispatch.parameters.size(), 0,
                kMaxGpuParameters);
  for (const GpuBinding& binding : dispatch.bindings) {
    if (!binding.buffer) fail(ErrorCode::DeviceFailure, "{}: a binding has no buffer", device);
    check_multiple(device, "a binding's offset", binding.offset, limits.binding_alignment);
    check_size(device, "a binding's size in bytes", binding.bytes, limits.max_binding_bytes);
    check_range(*binding.buffer, binding.offset, binding.bytes, device);
  }
}

void check_range(const Buffer& buffer, std::uint64_t offset, std::uint64_t bytes,
                 std::string_view device) {
  if (bytes == 0 || offset > buffer.size() || bytes > buffer.size() - offset) {
    fail(ErrorCode::DeviceFailure, "{}: {} bytes at offset {} are no part of a buffer of {} bytes",
         device, bytes, offset, buffer.size());
  }
}

}  // namespace tercet
