#include "cl/devices.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <limits>

#include "core/base/forks.hpp"
#include "shaders/driver/device_list.hpp"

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

bool has_extension(const FoundDevice& device, std::string_view name) {
  const std::string all = " " + text_property(device, CL_DEVICE_EXTENSIONS) + " ";
  return all.find(fmt::format(" {} ", name)) != std::string::npos;
}

// The embedded profile makes all of these optional, and the kernels need them.
bool has_full_arithmetic(const FoundDevice& device) {
  constexpr cl_device_fp_config kNeeded = CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
  const bool has_int64 = text_property(device, CL_DEVICE_PROFILE) == "FULL_PROFILE" ||
                         has_extension(device, "cles_khr_int64");
  return has_int64 &&
         (property<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) & kNeeded) == kNeeded;
}

bool is_usable(const FoundDevice& device) {
  const std::string language = text_property(device, CL_DEVICE_OPENCL_C_VERSION);
  return property<cl_bool>(device, CL_DEVICE_AVAILABLE) != CL_FALSE &&
         property<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) != CL_FALSE &&
         property<cl_bool>(device, CL_DEVICE_ENDIAN_LITTLE) != CL_FALSE &&
         !language.starts_with("OpenCL C 1.0") && !language.starts_with("OpenCL C 1.1") &&
         has_full_arithmetic(device);
}

// The first axis may allow fewer than a whole group does.
std::size_t largest_group(const FoundDevice& device) {
  std::vector<std::size_t> per_axis(
      std::max(property<cl_uint>(device, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS), 1U));
  check(device.api.clGetDeviceInfo(device.id, CL_DEVICE_MAX_WORK_ITEM_SIZES,
                                   std::span(per_axis).size_bytes(), per_axis.data(), nullptr),
        "read a property");
  return std::min(per_axis[0], property<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE));
}

// OpenCL 2.0 deprecated the query, so a driver may refuse it.
bool shares_host_memory(const FoundDevice& device) {
  cl_bool is_unified = CL_FALSE;
  return device.api.clGetDeviceInfo(device.id, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof is_unified,
                                    &is_unified, nullptr) == CL_SUCCESS &&
         is_unified != CL_FALSE;
}

std::string platform_name(const Api& api, cl_platform_id platform) {
  return query_text(api.clGetPlatformInfo, platform, CL_PLATFORM_NAME);
}

// Arm's drivers give only the version of OpenCL, such as "3.0". Their release is in the device's
// version: "OpenCL 3.0 v1.g13p0-01eac0.a8b6f0c7".
std::string driver_version(const FoundDevice& device) {
  constexpr std::string_view kPrefix = "OpenCL ";
  std::string version = text_property(device, CL_DRIVER_VERSION);
  const std::string longer = text_property(device, CL_DEVICE_VERSION);
  const bool is_opencls = version.size() == 3 && version[1] == '.';
  return is_opencls && longer.starts_with(kPrefix) ? longer.substr(kPrefix.size()) : version;
}

DeviceInfo describe(const FoundDevice& device) {
  DeviceInfo info;
  info.kind = DeviceKind::OpenCl;
  info.hardware = text_property(device, CL_DEVICE_NAME);
  info.driver = platform_name(device.api, device.platform) + " " + driver_version(device);
  // Rusticl presents its software rasteriser as a GPU.
  info.is_software = (property<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0 ||
                     info.hardware.starts_with("llvmpipe");
  info.flushes_subnormals =
      (property<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM) == 0;
  return info;
}

GpuCapabilities capabilities_of(const FoundDevice& device) {
  // vload_half and vstore_half_rte are in every version, but arithmetic may flush subnormals.
  constexpr cl_device_info kHalfConfig = 0x1033;  // CL_DEVICE_HALF_FP_CONFIG, of cl_khr_fp16.
  // Rusticl does not list those, but asks its compilers to flush only float32.
  const bool is_of_rusticl = platform_name(device.api, device.platform) == "rusticl";
  const cl_device_fp_config needed =
      CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | (is_of_rusticl ? 0 : CL_FP_DENORM);
  // Programs with Khronos's dot products or with subgroups are built as OpenCL C 3.0.
  const bool is_version_3 = text_property(device, CL_DEVICE_VERSION).starts_with("OpenCL 3.");
  // OpenCL does not promise that a subgroup is full, and of neighbours. On these it is.
  const bool has_plain_subgroups =
      device.info.is_software || device.info.hardware.find("Mali") != std::string::npos;
  return {
      .float16_storage = true,
      .float16_arithmetic = has_extension(device, "cl_khr_fp16") &&
                            (property<cl_device_fp_config>(device, kHalfConfig) & needed) == needed,
      .dot_products = device.has_arm_dot ||
                      (is_version_3 && has_extension(device, "cl_khr_integer_dot_product")),
      .pushed_words = kMaxPushedWords,
      .subgroups =
          is_version_3 && has_plain_subgroups && has_extension(device, "cl_khr_subgroup_shuffle")};
}

GpuLimits limits_of(const FoundDevice& device) {
  constexpr std::uint32_t kMaxWord = std::numeric_limits<std::uint32_t>::max();
  constexpr std::size_t kArgumentBytes = 8;  // Of a pointer or an offset.
  auto argument_bytes = property<std::size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE);

  GpuLimits limits;
  limits.capabilities = capabilities_of(device);
  constexpr std::size_t kFullProfileBytes = 1024;  // The embedded profile may have a quarter.
  if (argument_bytes < kFullProfileBytes) limits.capabilities.pushed_words = 0;
  argument_bytes -= limits.capabilities.pushed_words * sizeof(cl_uint);
  limits.max_group_size = largest_group(device);
  limits.max_shared_bytes = property<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE);
  // Kernels number their invocations, and the bytes of a binding, in 32 bits.
  limits.max_group_count = kMaxWord / std::max(limits.max_group_size, 1U);
  limits.max_binding_bytes = kMaxWord;
  limits.max_bindings =
      (argument_bytes / kArgumentBytes - 2) / 2;  // Less the parameters and the counter.
  limits.may_hide_killed_jobs = platform_name(device.api, device.platform) != "ARM Platform";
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
    device.has_arm_dot = has_extension(device, "cl_arm_integer_dot_product_int8");
    device.limits = limits_of(device);
    device.info.fast_paths = names_of(device.limits.capabilities);
    device.sub_buffer_alignment = property<cl_uint>(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
    // Rusticl maps a shadow copy, so a read or a write call copies once less (core/memory.rs).
    const bool is_of_rusticl = platform_name(api, platform) == "rusticl";
    device.shares_host_memory = shares_host_memory(device) && !is_of_rusticl;
    device.limits.has_wide_addresses = is_of_rusticl;
    device.has_fma =
        (property<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_FMA) != 0;
  } catch (const Error&) {
    return std::nullopt;  // One broken driver must not hide the others.
  }
  return device;
}

bool is_rusticl(const Api& api, cl_platform_id platform) try {
  return platform_name(api, platform) == "rusticl";
} catch (const Error&) {
  return false;
}

constinit std::atomic<bool> has_seen_rusticl{false};

std::vector<FoundDevice> devices_in(void* library) {
  const std::optional<Api> api = load_api(library);
  if (!api) return {};
  std::vector<FoundDevice> devices;
  for (cl_platform_id platform : list_ids<cl_platform_id>(api->clGetPlatformIDs)) {
    if (is_rusticl(*api, platform)) has_seen_rusticl = true;
    for (cl_device_id id :
         list_ids<cl_device_id>(api->clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL)) {
      if (auto device = examine(*api, platform, id)) devices.push_back(std::move(*device));
    }
  }
  return devices;
}

}  // namespace

const std::vector<FoundDevice>& found_devices() {
  claim_gpu_drivers("opencl");
  // Never destroyed, since a driver may be destroyed after any static.
  static const auto* const devices = new std::vector<FoundDevice>(
      search_libraries<FoundDevice>(library_names(), "opencl", devices_in));
  return *devices;
}

std::string advice() {
  const bool has_hardware = std::ranges::any_of(
      found_devices(), [](const auto& device) { return !device.info.is_software; });
  if (has_hardware || !has_seen_rusticl || std::getenv("RUSTICL_ENABLE") != nullptr) return {};
  return "Mesa's Rusticl is installed, but offers a Mali only with RUSTICL_ENABLE=panfrost in the "
         "environment";
}

const Api& applications_api() {
  if (found_devices().empty()) fail(ErrorCode::DeviceNotFound, "there is no usable OpenCL device");
  return found_devices().back().api;
}

FoundDevice device_of(cl_command_queue queue) {
  const Api& api = applications_api();
  auto* const id = query_value<cl_device_id>(api.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  auto* const platform = query_value<cl_platform_id>(api.clGetDeviceInfo, id, CL_DEVICE_PLATFORM);
  std::optional<FoundDevice> device = examine(api, platform, id);
  if (!device) fail(ErrorCode::Unsupported, "the queue's device lacks a part of OpenCL C 1.2");
  device->limits.shares_its_queue = true;
  return std::move(*device);
}

}  // namespace tercet::opencl
