#include "cl/devices.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>

#include "core/driver/device_list.hpp"

namespace tercet::opencl {
namespace {

/// The items of a clGet...IDs function. Having none is an error to OpenCL, but not to us.
template <class T, class List, class... Subject>
std::vector<T> list_ids(List list, Subject... subject) {
  cl_uint count = 0;
  if (list(subject..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<T> ids(count);
  if (list(subject..., count, ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

template <class T>
T property(const FoundDevice& device, cl_device_info name) {
  return query_value<T>(device.api.clGetDeviceInfo, device.id, name);
}

std::string text_property(const FoundDevice& device, cl_device_info name) {
  return query_text(device.api.clGetDeviceInfo, device.id, name);
}

bool is_usable(const FoundDevice& device) {
  const std::string language = text_property(device, CL_DEVICE_OPENCL_C_VERSION);
  return property<cl_bool>(device, CL_DEVICE_AVAILABLE) != CL_FALSE &&
         property<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) != CL_FALSE &&
         !language.starts_with("OpenCL C 1.0") && !language.starts_with("OpenCL C 1.1");
}

DeviceInfo describe(const FoundDevice& device) {
  DeviceInfo info;
  info.kind = DeviceKind::OpenCl;
  info.hardware = text_property(device, CL_DEVICE_NAME);
  info.driver = query_text(device.api.clGetPlatformInfo, device.platform, CL_PLATFORM_NAME) + " " +
                text_property(device, CL_DRIVER_VERSION);
  // Rusticl presents its software rasteriser as a GPU.
  info.is_software = (property<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0 ||
                     info.hardware.starts_with("llvmpipe");
  info.flushes_subnormals =
      (property<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM) == 0;
  return info;
}

GpuLimits limits_of(const FoundDevice& device) {
  constexpr std::uint32_t kMaxWord = std::numeric_limits<std::uint32_t>::max();
  constexpr std::size_t kArgumentBytes = 8;  // Of a pointer or an offset.
  const auto argument_bytes = property<std::size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE);

  GpuLimits limits;
  limits.max_group_size = property<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  // Kernels number their invocations, and the bytes of a binding, in 32 bits.
  limits.max_group_count = kMaxWord / std::max(limits.max_group_size, 1U);
  limits.max_binding_bytes = kMaxWord;
  limits.max_bindings = (argument_bytes / kArgumentBytes - 1) / 2;
  limits.binding_alignment = kGpuBufferPadding;
  limits.max_buffer_bytes = property<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  return limits;
}

std::optional<FoundDevice> examine(const Api& api, cl_platform_id platform, cl_device_id id) {
  FoundDevice device;
  device.api = api;
  device.platform = platform;
  device.id = id;
  try {
    if (!is_usable(device)) return std::nullopt;
    device.info = describe(device);
    device.limits = limits_of(device);
    device.sub_buffer_alignment = property<cl_uint>(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
    device.shares_host_memory =
        property<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE;
  } catch (const Error&) {
    return std::nullopt;  // One broken driver must not hide the others.
  }
  return device;
}

std::vector<FoundDevice> search() {
  std::vector<FoundDevice> devices;
  for (const char* library_name : library_names()) {
    const std::optional<Api> api = load_api(library_name);
    if (!api) continue;
    for (cl_platform_id platform : list_ids<cl_platform_id>(api->clGetPlatformIDs)) {
      for (cl_device_id id :
           list_ids<cl_device_id>(api->clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL)) {
        if (auto device = examine(*api, platform, id)) devices.push_back(std::move(*device));
      }
    }
    if (!devices.empty()) break;
  }
  number_devices(devices, "opencl");
  return devices;
}

}  // namespace

const std::vector<FoundDevice>& found_devices() {
  // Never destroyed, since a driver may be destroyed after any static.
  static const auto* const devices = new std::vector<FoundDevice>(search());
  return *devices;
}

FoundDevice device_of(cl_command_queue queue) {
  const Api& api = device_at(found_devices(), "opencl", 0).api;
  auto* const id = query_value<cl_device_id>(api.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  auto* const platform = query_value<cl_platform_id>(api.clGetDeviceInfo, id, CL_DEVICE_PLATFORM);
  std::optional<FoundDevice> device = examine(api, platform, id);
  if (!device) fail(ErrorCode::Unsupported, "the queue's device cannot compile OpenCL C 1.2");
  return std::move(*device);
}

}  // namespace tercet::opencl
