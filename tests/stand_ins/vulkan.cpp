// Arm's Vulkan driver, as an application finds it without a loader. Its memory is either cached or
// coherent, and its compiler has the faults of old releases.
#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <vulkan/vulkan_core.h>

#include <cstring>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "quirk.hpp"

#define REAL(name) reinterpret_cast<PFN_##name>(find_real(instance, #name))

namespace {

const auto find_real = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
    dlsym(dlopen("libvulkan.so.1", RTLD_LAZY), "vkGetInstanceProcAddr"));

constexpr std::uint32_t kCachedType = 1;
constexpr VkDeviceSize kAtom = 64;

struct Cache {
  std::vector<char> lines;
  char* memory = nullptr;
};

VkInstance instance = nullptr;
bool has_negotiated = false;
auto& caches = *new std::map<VkDeviceMemory, Cache>;

VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                         VkInstance* created) {
  const VkResult result = REAL(vkCreateInstance)(info, allocator, created);
  instance = *created;
  return result;
}

VkResult list_devices(VkInstance /*same*/, std::uint32_t* count, VkPhysicalDevice* devices) {
  if (devices != nullptr && has_quirk("broken")) return VK_ERROR_INITIALIZATION_FAILED;
  return REAL(vkEnumeratePhysicalDevices)(instance, count, devices);
}

void get_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties* properties) {
  REAL(vkGetPhysicalDeviceProperties)(device, properties);
  std::strcpy(properties->deviceName, "Mali-G610");
  properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
  properties->limits.nonCoherentAtomSize = kAtom;
  if (has_quirk("four_bindings")) properties->limits.maxPerStageDescriptorStorageBuffers = 4;
}

void get_memory(VkPhysicalDevice device, VkPhysicalDeviceMemoryProperties* memory) {
  constexpr VkFlags kShared =
      VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT;
  REAL(vkGetPhysicalDeviceMemoryProperties)(device, memory);
  memory->memoryTypeCount = has_quirk("no_cached_memory") ? 1 : 2;
  memory->memoryTypes[0] = {kShared | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, 0};
  memory->memoryTypes[kCachedType] = {kShared | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, 0};
  if (has_quirk("cached_is_not_local"))
    memory->memoryTypes[kCachedType].propertyFlags &= ~VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
}

void get_needs(VkDevice device, VkBuffer buffer, VkMemoryRequirements* needs) {
  REAL(vkGetBufferMemoryRequirements)(device, buffer, needs);
  needs->memoryTypeBits = 0b11;
}

VkResult allocate(VkDevice device, const VkMemoryAllocateInfo* info,
                  const VkAllocationCallbacks* allocator, VkDeviceMemory* memory) {
  constexpr VkDeviceSize kMoreThanParameters = 1 << 20;
  insist(info->memoryTypeIndex == kCachedType || info->allocationSize < kMoreThanParameters ||
             has_quirk("no_cached_memory"),
         "tensors would be read back through uncached memory");
  VkMemoryAllocateInfo real = *info;
  real.memoryTypeIndex = 0;
  const VkResult result = REAL(vkAllocateMemory)(device, &real, allocator, memory);
  caches.erase(*memory);
  if (info->memoryTypeIndex == kCachedType) caches[*memory].lines.resize(info->allocationSize, 77);
  return result;
}

VkResult map(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
             VkFlags flags, void** data) {
  const VkResult result = REAL(vkMapMemory)(device, memory, offset, size, flags, data);
  if (const auto cache = caches.find(memory); cache != caches.end()) {
    cache->second.memory = static_cast<char*>(*data);
    *data = cache->second.lines.data();
  }
  return result;
}

template <bool Flushes>
VkResult synchronise(VkDevice /*device*/, std::uint32_t count, const VkMappedMemoryRange* ranges) {
  for (const VkMappedMemoryRange& range : std::span(ranges, count)) {
    if (!caches.contains(range.memory)) continue;
    Cache& cache = caches[range.memory];
    const VkDeviceSize end = range.offset + range.size;
    insist(range.offset % kAtom == 0 && (end % kAtom == 0 || end == cache.lines.size()),
           "a range is not made of whole atoms");
    char* const line = &cache.lines[range.offset];
    char* const memory = cache.memory + range.offset;
    std::memcpy(Flushes ? memory : line, Flushes ? line : memory, range.size);
  }
  return VK_SUCCESS;
}

// What a compiler may do if it assumes that no value is NaN or infinite. The numbers are SPIR-V's.
void assume_finite(std::span<std::uint32_t> instruction) {
  constexpr std::uint32_t kIsNan = 156, kIsInf = 157, kFirstComparison = 180, kLastComparison = 191;
  const std::uint32_t op = instruction[0] & 0xFFFF;
  insist(op != kIsNan && op != kIsInf, "a test that may be folded to false");
  if (op >= kFirstComparison && op <= kLastComparison) instruction[0] ^= 1;  // Ordered, or not.
}

VkResult create_shader(VkDevice device, const VkShaderModuleCreateInfo* info,
                       const VkAllocationCallbacks* allocator, VkShaderModule* shader) {
  // From the SPIR-V specification. The capabilities are Shader, those of float controls, and
  // those of a G610's fast paths: Float16, subgroup shuffles and dot products.
  constexpr std::uint32_t kCapability = 17, kSpecConstant = 50, kDecorate = 71, kBinding = 33;
  const std::set<std::uint32_t> capabilities{1, 4464, 4466, 4467, 9, 61, 65, 6018, 6019};
  std::set<std::uint32_t> bindings;
  std::vector words(info->pCode, info->pCode + info->codeSize / 4);
  for (std::size_t at = 5; at < words.size(); at += words[at] >> 16) {
    const std::uint32_t op = words[at] & 0xFFFF;
    insist(op != kCapability || capabilities.contains(words[at + 1]), "an optional capability");
    insist(op != kSpecConstant, "a specialisation constant");
    insist(op != kDecorate || words[at + 2] != kBinding || bindings.insert(words[at + 3]).second,
           "an aliased binding");
    if (has_quirk("no_float_controls")) assume_finite(std::span(words).subspan(at));
  }
  VkShaderModuleCreateInfo changed = *info;
  changed.pCode = words.data();
  return REAL(vkCreateShaderModule)(device, &changed, allocator, shader);
}

VkResult list_extensions(VkPhysicalDevice device, const char* layer, std::uint32_t* count,
                         VkExtensionProperties* extensions) {
  const VkResult result =
      REAL(vkEnumerateDeviceExtensionProperties)(device, layer, count, extensions);
  if (extensions == nullptr || !has_quirk("no_float_controls")) return result;
  for (VkExtensionProperties& each : std::span(extensions, *count)) {
    if (std::strcmp(each.extensionName, VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME) == 0)
      each.extensionName[0] = '\0';
  }
  return result;
}

// Under panfrost, a job that the watchdog kills signals its fence as any other does.
void dispatch(VkCommandBuffer commands, std::uint32_t x, std::uint32_t y, std::uint32_t z) {
  static int dispatches = 0;
  const bool is_killed = has_quirk("mesa_watchdog") && ++dispatches == 1;
  REAL(vkCmdDispatch)(commands, is_killed ? x - 1 : x, y, z);
}

VkResult wait(VkDevice device, std::uint32_t count, const VkFence* fences, VkBool32 all,
              std::uint64_t timeout) {
  const VkResult result = REAL(vkWaitForFences)(device, count, fences, all, timeout);
  return has_quirk("watchdog") ? VK_ERROR_DEVICE_LOST : result;
}

template <class Function>
PFN_vkVoidFunction erased(Function* function) {
  return reinterpret_cast<PFN_vkVoidFunction>(function);
}

}  // namespace

extern "C" VkResult vk_icdNegotiateLoaderICDInterfaceVersion(std::uint32_t* /*version*/) {
  has_negotiated = true;
  return VK_SUCCESS;
}

extern "C" PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance asked, const char* name) {
  insist(has_negotiated, "the interface's version was not negotiated");
  static const std::map<std::string_view, PFN_vkVoidFunction> own{
      {"vkCreateInstance", erased(create_instance)},
      {"vkEnumeratePhysicalDevices", erased(list_devices)},
      {"vkGetPhysicalDeviceProperties", erased(get_properties)},
      {"vkGetPhysicalDeviceMemoryProperties", erased(get_memory)},
      {"vkGetBufferMemoryRequirements", erased(get_needs)},
      {"vkAllocateMemory", erased(allocate)},
      {"vkMapMemory", erased(map)},
      {"vkFlushMappedMemoryRanges", erased(synchronise<true>)},
      {"vkInvalidateMappedMemoryRanges", erased(synchronise<false>)},
      {"vkCreateShaderModule", erased(create_shader)},
      {"vkEnumerateDeviceExtensionProperties", erased(list_extensions)},
      {"vkCmdDispatch", erased(dispatch)},
      {"vkWaitForFences", erased(wait)}};
  if (has_quirk("old_manifest") && std::strstr(name, "Properties2") != nullptr) return nullptr;
  const auto found = own.find(name);
  return found == own.end() ? find_real(asked, name) : found->second;
}
