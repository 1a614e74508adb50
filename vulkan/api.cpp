#include "vulkan/api.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "core/base/fail.hpp"
#include "shaders/driver/device_list.hpp"

namespace tercet::vulkan {
namespace {

constexpr std::array kLibraryNames{
    "libvulkan.so.1", "libvulkan.so",
    // Mali's driver itself, where no loader or manifest is installed.
    "libMaliVulkan.so.1", "libmali.so.1", "libmali.so",
    "/usr/lib/aarch64-linux-gnu/mali/libMaliVulkan.so.1",  // Rockchip's Debian packages.
};

PFN_vkGetInstanceProcAddr find_entry_point(void* library) {
  if (library == nullptr) return nullptr;
  void* entry = dlsym(library, "vkGetInstanceProcAddr");
  if (entry == nullptr) {
    // A bare driver expects this before any other call. From version 5 it leaves checking the
    // API's version to its caller.
    using Negotiate = VkResult (*)(std::uint32_t*);
    auto* const negotiate =
        reinterpret_cast<Negotiate>(dlsym(library, "vk_icdNegotiateLoaderICDInterfaceVersion"));
    std::uint32_t version = 5;
    if (negotiate != nullptr && negotiate(&version) != VK_SUCCESS) return nullptr;
    entry = dlsym(library, "vk_icdGetInstanceProcAddr");
  }
  return reinterpret_cast<PFN_vkGetInstanceProcAddr>(entry);
}

#define TERCET_FIND(instance, name) reinterpret_cast<PFN_##name>(find(instance, #name))

bool offers_extension(PFN_vkGetInstanceProcAddr find, std::string_view name) {
  const auto list = TERCET_FIND(nullptr, vkEnumerateInstanceExtensionProperties);
  return list != nullptr && has_extension(enumerate<VkExtensionProperties>(list, nullptr), name);
}

// A loader for Vulkan 1.0 refuses a later version, and lacks this function.
bool offers_version_1_1(PFN_vkGetInstanceProcAddr find) {
  const auto query = TERCET_FIND(nullptr, vkEnumerateInstanceVersion);
  std::uint32_t version = 0;
  return query != nullptr && query(&version) == VK_SUCCESS && version >= VK_API_VERSION_1_1;
}

VkInstance new_instance(PFN_vkGetInstanceProcAddr find, std::span<const char* const> extensions) {
  auto application = structure<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
  application.pEngineName = "Tercet";
  application.apiVersion = offers_version_1_1(find) ? VK_API_VERSION_1_1 : VK_API_VERSION_1_0;
  auto info = structure<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
  info.pApplicationInfo = &application;
  info.enabledExtensionCount = extensions.size();
  info.ppEnabledExtensionNames = extensions.data();

  const auto create = TERCET_FIND(nullptr, vkCreateInstance);
  VkInstance instance = nullptr;
  return create != nullptr && create(&info, nullptr, &instance) == VK_SUCCESS ? instance : nullptr;
}

/// Null if one is missing.
std::shared_ptr<Instance> load_functions(PFN_vkGetInstanceProcAddr find, VkInstance handle) {
  auto instance = std::make_shared<Instance>();
#define TERCET_LOAD(name)                     \
  instance->name = TERCET_FIND(handle, name); \
  if (instance->name == nullptr) return nullptr;
  TERCET_VULKAN_FUNCTIONS(TERCET_LOAD)
#undef TERCET_LOAD
  return instance;
}

}  // namespace

std::span<const char* const> library_names() { return kLibraryNames; }

std::shared_ptr<const Instance> create_instance(void* library) {
  const PFN_vkGetInstanceProcAddr find = find_entry_point(library);
  if (find == nullptr) return nullptr;

  const char* const properties2 = VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME;
  const bool has_properties2 = offers_extension(find, properties2);
  VkInstance handle = new_instance(find, {&properties2, has_properties2 ? 1U : 0U});
  if (handle == nullptr) return nullptr;

  const std::shared_ptr<Instance> instance = load_functions(find, handle);
  if (!instance) return nullptr;
  instance->has_version_1_1 = offers_version_1_1(find);
  if (has_properties2) {
    instance->vkGetPhysicalDeviceFeatures2KHR =
        TERCET_FIND(handle, vkGetPhysicalDeviceFeatures2KHR);
    instance->vkGetPhysicalDeviceProperties2KHR =
        TERCET_FIND(handle, vkGetPhysicalDeviceProperties2KHR);
  }
  instance->handle = Handle(
      handle, [destroy = instance->vkDestroyInstance](VkInstance old) { destroy(old, nullptr); });
  return instance;
}

std::shared_ptr<const Instance> borrow_instance(const Queue& callers) {
  PFN_vkGetInstanceProcAddr find = callers.get_instance_proc_addr;
  for (const char* library_name : kLibraryNames) {
    if (find == nullptr) find = find_entry_point(open_library(library_name));
  }
  const auto instance = find == nullptr ? nullptr : load_functions(find, callers.instance);
  if (!instance) fail(ErrorCode::DeviceNotFound, "the instance lacks a function of Vulkan 1.0");
  // Float controls need one of these two, and otherwise neither may be safe to call.
  if (callers.has_float_controls) {
    auto& properties2 = instance->vkGetPhysicalDeviceProperties2KHR;
    properties2 = TERCET_FIND(callers.instance, vkGetPhysicalDeviceProperties2KHR);
    if (properties2 == nullptr) {
      properties2 = TERCET_FIND(callers.instance, vkGetPhysicalDeviceProperties2);
    }
  }
  return instance;
}

void check(VkResult result, std::string_view action) {
  const int code = result;
  switch (result) {
    case VK_SUCCESS: return;
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS:
      fail(ErrorCode::OutOfMemory, "Vulkan has no memory to {} (error {})", action, code);
    case VK_ERROR_DEVICE_LOST:
      fail(ErrorCode::DeviceFailure, "Vulkan lost the device while trying to {}", action);
    default: fail(ErrorCode::DeviceFailure, "Vulkan failed to {} (error {})", action, code);
  }
}

bool has_extension(std::span<const VkExtensionProperties> extensions, std::string_view name) {
  return std::any_of(extensions.begin(), extensions.end(),
                     [&](const auto& extension) { return extension.extensionName == name; });
}

}  // namespace tercet::vulkan
