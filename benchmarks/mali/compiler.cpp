// Hands programs to the first Vulkan or OpenCL device, so that Mesa prints their Mali code.
//
//   tercet_mali_compiler vulkan|opencl OPENCL_OPTIONS [FILE STORAGE_BINDINGS]...
//
// Before each it prints "== FILE", and after one that is rejected "error: " and the cause.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <vulkan/vulkan_core.h>

#include <cstdio>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

// Mesa's stand-in for the kernel lacks these, which Rusticl calls.
// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
extern "C" int drmSyncobjExportSyncFile(int /*device*/, unsigned /*handle*/, int* file) {
  *file = open("/dev/null", O_RDONLY | O_CLOEXEC);
  return 0;
}
extern "C" int drmSyncobjImportSyncFile(int /*device*/, unsigned /*handle*/, int /*file*/) {
  return 0;
}
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)

namespace {

void* function_of(const char* library, const char* name) {
  void* const function = dlsym(dlopen(library, RTLD_NOW), name);
  if (function == nullptr) throw std::runtime_error(std::string("cannot find ") + name);
  return function;
}

// NOLINTBEGIN(bugprone-macro-parentheses): names
#define VULKAN(name) reinterpret_cast<decltype(&name)>(function_of("libvulkan.so.1", #name))
#define OPENCL(name) reinterpret_cast<decltype(&name)>(function_of("libOpenCL.so.1", #name))
// NOLINTEND(bugprone-macro-parentheses)

void check(int status, const char* action) {
  if (status < 0) throw std::runtime_error(std::string(action) + ": " + std::to_string(status));
}

template <class T>
T structure(VkStructureType type) {
  T value{};
  value.sType = type;
  return value;
}

// With every feature that it has.
VkDevice open_vulkan() {
  auto application = structure<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
  application.apiVersion = VK_API_VERSION_1_3;
  auto own = structure<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
  own.pApplicationInfo = &application;
  VkInstance instance = nullptr;
  check(VULKAN(vkCreateInstance)(&own, nullptr, &instance), "creating an instance");
  std::uint32_t count = 1;
  VkPhysicalDevice gpu = nullptr;
  check(VULKAN(vkEnumeratePhysicalDevices)(instance, &count, &gpu), "finding a GPU");

  auto newer = structure<VkPhysicalDeviceVulkan13Features>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
  auto older = structure<VkPhysicalDeviceVulkan12Features>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  auto features =
      structure<VkPhysicalDeviceFeatures2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
  older.pNext = &newer;
  features.pNext = &older;
  VULKAN(vkGetPhysicalDeviceFeatures2)(gpu, &features);

  const float priority = 1;
  auto queue = structure<VkDeviceQueueCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
  queue.queueCount = 1;
  queue.pQueuePriorities = &priority;
  auto info = structure<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
  info.pNext = &older;  // Without robust access to buffers, as Tercet opens it.
  info.queueCreateInfoCount = 1;
  info.pQueueCreateInfos = &queue;
  VkDevice device = nullptr;
  check(VULKAN(vkCreateDevice)(gpu, &info, nullptr, &device), "opening the GPU");
  return device;
}

VkPipelineLayout layout_for(VkDevice device, std::uint32_t storage_bindings) {
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  for (std::uint32_t i = 0; i <= storage_bindings; ++i) {
    bindings.push_back(
        {i, i == 0 ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
         VK_SHADER_STAGE_COMPUTE_BIT, nullptr});
  }
  auto set = structure<VkDescriptorSetLayoutCreateInfo>(
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO);
  set.bindingCount = bindings.size();
  set.pBindings = bindings.data();
  VkDescriptorSetLayout set_layout{};
  check(VULKAN(vkCreateDescriptorSetLayout)(device, &set, nullptr, &set_layout), "creating a set");

  const VkPushConstantRange pushed{VK_SHADER_STAGE_COMPUTE_BIT, 0, 256};
  auto info = structure<VkPipelineLayoutCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
  info.setLayoutCount = info.pushConstantRangeCount = 1;
  info.pSetLayouts = &set_layout;
  info.pPushConstantRanges = &pushed;
  VkPipelineLayout layout{};
  check(VULKAN(vkCreatePipelineLayout)(device, &info, nullptr, &layout), "creating a layout");
  return layout;
}

void compile_spirv(VkDevice device, const std::string& spirv, std::uint32_t storage_bindings) {
  auto code = structure<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
  code.codeSize = spirv.size();
  code.pCode = reinterpret_cast<const std::uint32_t*>(spirv.data());
  auto info =
      structure<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
  check(VULKAN(vkCreateShaderModule)(device, &code, nullptr, &info.stage.module), "loading it");
  info.stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
  info.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT;
  info.stage.pName = "main";
  info.layout = layout_for(device, storage_bindings);
  VkPipeline pipeline{};
  check(VULKAN(vkCreateComputePipelines)(device, nullptr, 1, &info, nullptr, &pipeline),
        "compiling it");
}

struct OpenCl {
  cl_device_id device = nullptr;
  cl_context context = nullptr;
};

OpenCl open_opencl() {
  OpenCl opened;
  cl_platform_id platform = nullptr;
  check(OPENCL(clGetPlatformIDs)(1, &platform, nullptr), "finding Rusticl");
  check(OPENCL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_GPU, 1, &opened.device, nullptr),
        "finding a GPU");
  opened.context = OPENCL(clCreateContext)(nullptr, 1, &opened.device, nullptr, nullptr, nullptr);
  return opened;
}

void compile_opencl(const OpenCl& gpu, const char* text, const std::string& options) {
  cl_program program = OPENCL(clCreateProgramWithSource)(gpu.context, 1, &text, nullptr, nullptr);
  if (OPENCL(clBuildProgram)(program, 1, &gpu.device, options.c_str(), nullptr, nullptr) !=
      CL_SUCCESS) {
    std::string log(1 << 20, '\0');
    OPENCL(clGetProgramBuildInfo)
    (program, gpu.device, CL_PROGRAM_BUILD_LOG, log.size(), log.data(), nullptr);
    throw std::runtime_error(log);
  }
  cl_int status = CL_SUCCESS;
  OPENCL(clCreateKernel)(program, "tercet_main", &status);
  check(status, "creating its kernel");
}

}  // namespace

int main(int argc, char** argv) try {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // Mesa prints on both streams.
  const std::vector<std::string> words(argv + 1, argv + argc);
  VkDevice vulkan = words.at(0) == "vulkan" ? open_vulkan() : nullptr;
  const OpenCl opencl = vulkan == nullptr ? open_opencl() : OpenCl();
  for (std::size_t i = 2; i + 1 < words.size(); i += 2) {
    std::printf("== %s\n", words[i].c_str());
    const std::string contents = (std::ostringstream() << std::ifstream(words[i]).rdbuf()).str();
    try {
      if (vulkan != nullptr) {
        compile_spirv(vulkan, contents, std::stoul(words[i + 1]));
      } else {
        compile_opencl(opencl, contents.c_str(), words[1]);
      }
    } catch (const std::runtime_error& error) {
      std::printf("error: %s\n", error.what());
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "tercet_mali_compiler: %s\n", error.what());
  return 2;
}
