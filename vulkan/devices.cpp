#include "vulkan/devices.hpp"

#include <algorithm>
#include <optional>

#include "core/base/forks.hpp"
#include "shaders/driver/device_list.hpp"

namespace tercet::vulkan {
namespace {

/// Descriptor pools are sized for this many, though newer Malis allow half a million.
constexpr std::uint32_t kMaxBindings = 64;

std::vector<VkQueueFamilyProperties> families_of(const Instance& vk, VkPhysicalDevice device) {
  return enumerate<VkQueueFamilyProperties>(vk.vkGetPhysicalDeviceQueueFamilyProperties, device);
}

bool can_compute(const VkQueueFamilyProperties& family) {
  return (family.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0;
}

std::optional<std::uint32_t> compute_family(const Instance& vk, VkPhysicalDevice device) {
  const auto families = families_of(vk, device);
  for (std::uint32_t i = 0; i < families.size(); ++i) {
    if (can_compute(families[i])) return i;
  }
  return std::nullopt;
}

bool offers(const FoundDevice& device, std::string_view extension) {
  return has_extension(
      enumerate<VkExtensionProperties>(device.instance->vkEnumerateDeviceExtensionProperties,
                                       device.handle, nullptr),
      extension);
}

/// The properties that `extension` adds. All zero if the device lacks it.
template <class T>
T extension_properties(const FoundDevice& device, std::string_view extension,
                       VkStructureType type) {
  const Instance& vk = *device.instance;
  auto properties = structure<T>(type);
  if (vk.vkGetPhysicalDeviceProperties2KHR != nullptr && offers(device, extension)) {
    auto all =
        structure<VkPhysicalDeviceProperties2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2);
    all.pNext = &properties;
    vk.vkGetPhysicalDeviceProperties2KHR(device.handle, &all);
  }
  return properties;
}

/// The same for features.
template <class T>
T extension_features(const FoundDevice& device, std::string_view extension, VkStructureType type) {
  const Instance& vk = *device.instance;
  auto features = structure<T>(type);
  if (vk.vkGetPhysicalDeviceFeatures2KHR != nullptr && offers(device, extension)) {
    auto all = structure<VkPhysicalDeviceFeatures2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
    all.pNext = &features;
    vk.vkGetPhysicalDeviceFeatures2KHR(device.handle, &all);
  }
  return features;
}

void find_float_controls(FoundDevice& device) {
  const auto offered = extension_properties<VkPhysicalDeviceFloatControlsProperties>(
      device, VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME,
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES);
  // Shaders set these modes for one width at a time, which some devices do not allow.
  constexpr auto kTied = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE;
  const auto controls = [&](VkBool32 specials, VkBool32 subnormals, VkBool32 to_even) {
    return FloatControls{specials != VK_FALSE,
                         subnormals != VK_FALSE && offered.denormBehaviorIndependence != kTied,
                         to_even != VK_FALSE && offered.roundingModeIndependence != kTied};
  };
  device.float_controls =
      controls(offered.shaderSignedZeroInfNanPreserveFloat32, offered.shaderDenormPreserveFloat32,
               offered.shaderRoundingModeRTEFloat32);
  device.half_controls =
      controls(offered.shaderSignedZeroInfNanPreserveFloat16, offered.shaderDenormPreserveFloat16,
               offered.shaderRoundingModeRTEFloat16);
}

VkPhysicalDeviceDriverProperties driver_of(const FoundDevice& device) {
  return extension_properties<VkPhysicalDeviceDriverProperties>(
      device, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME,
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES);
}

std::string driver_name(const FoundDevice& device) {
  const VkPhysicalDeviceDriverProperties driver = driver_of(device);
  if (driver.driverName[0] != '\0') {
    return fmt::format("{} {}", driver.driverName, driver.driverInfo);
  }
  const std::uint32_t version = device.properties.driverVersion;
  return fmt::format("Vulkan driver {}.{}.{}", VK_VERSION_MAJOR(version), VK_VERSION_MINOR(version),
                     VK_VERSION_PATCH(version));
}

std::uint64_t largest_buffer(const FoundDevice& device) {
  std::uint64_t largest_heap = 0;
  for (const VkMemoryHeap& heap :
       std::span(device.memory.memoryHeaps, device.memory.memoryHeapCount)) {
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0) {
      largest_heap = std::max<std::uint64_t>(largest_heap, heap.size);
    }
  }
  const std::uint64_t largest_allocation =
      extension_properties<VkPhysicalDeviceMaintenance3Properties>(
          device, VK_KHR_MAINTENANCE3_EXTENSION_NAME,
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES)
          .maxMemoryAllocationSize;
  return largest_allocation == 0 ? largest_heap : std::min(largest_heap, largest_allocation);
}

GpuLimits limits_of(const FoundDevice& device) {
  const VkPhysicalDeviceLimits& own = device.properties.limits;
  GpuLimits limits;
  limits.max_group_count = own.maxComputeWorkGroupCount[0];
  limits.max_group_size =
      std::min(own.maxComputeWorkGroupSize[0], own.maxComputeWorkGroupInvocations);
  limits.max_bindings =
      std::min({kMaxBindings, own.maxPerStageDescriptorStorageBuffers,
                own.maxDescriptorSetStorageBuffers, own.maxPerStageResources - 1});
  // Arm's own driver reports a killed job. On Midgard it is too old to say who it is, but is known
  // by its four bindings, of which it could spare none.
  limits.may_hide_killed_jobs =
      driver_of(device).driverID != VK_DRIVER_ID_ARM_PROPRIETARY && limits.max_bindings > 4;
  if (limits.may_hide_killed_jobs) --limits.max_bindings;
  limits.binding_alignment =
      std::max<VkDeviceSize>(kGpuBufferPadding, own.minStorageBufferOffsetAlignment);
  limits.max_binding_bytes = own.maxStorageBufferRange;
  limits.max_shared_bytes = own.maxComputeSharedMemorySize;
  limits.max_buffer_bytes = largest_buffer(device);
  return limits;
}

bool can_shuffle(const FoundDevice& device) {
  const Instance& vk = *device.instance;
  // Vulkan 1.1 does not promise that a subgroup is full, and of neighbours. On these it is.
  constexpr std::uint32_t kArm = 0x13B5;
  const bool has_plain_subgroups = device.info.is_software || device.properties.vendorID == kArm;
  if (!has_plain_subgroups || !vk.has_version_1_1 ||
      device.properties.apiVersion < VK_API_VERSION_1_1 ||
      vk.vkGetPhysicalDeviceProperties2KHR == nullptr)
    return false;
  auto own = structure<VkPhysicalDeviceSubgroupProperties>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES);
  auto all = structure<VkPhysicalDeviceProperties2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2);
  all.pNext = &own;
  vk.vkGetPhysicalDeviceProperties2KHR(device.handle, &all);
  return (own.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0 &&
         (own.supportedOperations & VK_SUBGROUP_FEATURE_SHUFFLE_BIT) != 0;
}

void set_capabilities(FoundDevice& device, bool has_float16, bool has_dot_products,
                      bool has_subgroups) {
  // lavapipe makes no promise about subnormals, but keeps those of float16.
  const FloatControls& half = device.half_controls;
  const bool is_exact =
      half.keeps_specials && half.rounds_to_even &&
      (half.keeps_subnormals || driver_of(device).driverID == VK_DRIVER_ID_MESA_LLVMPIPE);
  const std::uint32_t words = device.properties.limits.maxPushConstantsSize / sizeof(std::uint32_t);
  device.limits.capabilities = {.float16_storage = has_float16 && is_exact,
                                .float16_arithmetic = has_float16 && is_exact,
                                .dot_products = has_dot_products,
                                .pushed_words = std::min(words, kMaxPushedWords),
                                .subgroups = has_subgroups};
  device.info.fast_paths = names_of(device.limits.capabilities);
}

void find_capabilities(FoundDevice& device) {
  const auto float16 = extension_features<VkPhysicalDeviceShaderFloat16Int8Features>(
      device, VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME,
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES);
  const auto dots = extension_features<VkPhysicalDeviceShaderIntegerDotProductFeatures>(
      device, VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME,
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES);
  set_capabilities(device, float16.shaderFloat16 != VK_FALSE,
                   dots.shaderIntegerDotProduct != VK_FALSE, can_shuffle(device));
}

FoundDevice examine(const std::shared_ptr<const Instance>& instance, VkPhysicalDevice handle,
                    std::uint32_t family) {
  FoundDevice device;
  device.instance = instance;
  device.handle = handle;
  device.queue_family = family;
  device.timestamp_bits = families_of(*instance, handle)[family].timestampValidBits;
  instance->vkGetPhysicalDeviceProperties(handle, &device.properties);
  instance->vkGetPhysicalDeviceMemoryProperties(handle, &device.memory);
  find_float_controls(device);
  device.limits = limits_of(device);
  device.shares_host_memory = device.properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  device.info.kind = DeviceKind::Vulkan;
  device.info.hardware = device.properties.deviceName;
  device.info.driver = driver_name(device);
  device.info.is_software = device.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
  device.info.flushes_subnormals = !device.float_controls.keeps_subnormals;
  device.info.may_lose_nan = !device.float_controls.keeps_specials;
  return device;
}

std::vector<FoundDevice> devices_in(void* library) {
  const std::shared_ptr<const Instance> instance = create_instance(library);
  if (!instance) return {};
  std::vector<FoundDevice> devices;
  for (VkPhysicalDevice handle :
       enumerate<VkPhysicalDevice>(instance->vkEnumeratePhysicalDevices, instance->handle.get())) {
    if (const auto family = compute_family(*instance, handle)) {
      find_capabilities(devices.emplace_back(examine(instance, handle, *family)));
    }
  }
  return devices;
}

}  // namespace

const std::vector<FoundDevice>& found_devices() {
  claim_gpu_drivers("vulkan");
  // Never destroyed, since a driver may be destroyed after any static.
  static const auto* const devices = new std::vector<FoundDevice>(
      search_libraries<FoundDevice>(library_names(), "vulkan", devices_in));
  return *devices;
}

FoundDevice restricted(FoundDevice device, const GpuFeatures& features) {
  GpuCapabilities& capabilities = device.limits.capabilities;
  capabilities = common_to(capabilities, features.capabilities);
  if (!features.has_vulkan_float_controls) {
    device.float_controls = device.half_controls = {};
    capabilities.float16_storage = capabilities.float16_arithmetic = false;
    device.info.flushes_subnormals = true;
    device.info.may_lose_nan = true;
  }
  if (!features.has_vulkan_timestamps) device.timestamp_bits = 0;
  device.shares_host_memory &= features.shares_host_memory;
  device.simulates_host_cache = !features.has_coherent_memory;
  return device;
}

FoundDevice device_of(const Queue& callers) {
  if (callers.instance == nullptr || callers.physical_device == nullptr ||
      callers.device == nullptr || callers.queue == nullptr) {
    reject("the instance, physical device, device or queue is null");
  }
  claim_gpu_drivers("vulkan");
  const std::shared_ptr<const Instance> instance = borrow_instance(callers);
  const auto families = families_of(*instance, callers.physical_device);
  if (callers.family >= families.size() || !can_compute(families[callers.family])) {
    reject("queue family {} is not one of the device's that support compute", callers.family);
  }
  FoundDevice device = examine(instance, callers.physical_device, callers.family);
  set_capabilities(device, callers.has_shader_float16, callers.has_shader_integer_dot_product,
                   callers.has_subgroup_shuffle);
  device.limits.shares_its_queue = true;
  return device;
}

}  // namespace tercet::vulkan
