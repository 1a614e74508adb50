#include "vulkan/pipeline.hpp"

#include <cstring>
#include <vector>

#include "core/base/fail.hpp"

namespace tercet::vulkan {
namespace {

Handle<VkDescriptorSetLayout> create_set_layout(const Context& context,
                                                std::uint32_t storage_bindings) {
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  for (std::uint32_t binding = 0; binding <= storage_bindings; ++binding) {
    bindings.push_back(
        {binding, descriptor_type(binding), 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr});
  }
  auto info = structure<VkDescriptorSetLayoutCreateInfo>(
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO);
  info.bindingCount = bindings.size();
  info.pBindings = bindings.data();
  const Instance& vk = context.api();
  return context.create("create a descriptor set layout", vk.vkCreateDescriptorSetLayout,
                        vk.vkDestroyDescriptorSetLayout, info);
}

Handle<VkPipelineLayout> create_layout(const Context& context, VkDescriptorSetLayout set_layout,
                                       std::uint32_t pushed_words) {
  const VkPushConstantRange pushed{VK_SHADER_STAGE_COMPUTE_BIT, 0, 4 * pushed_words};
  auto info = structure<VkPipelineLayoutCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
  info.setLayoutCount = 1;
  info.pSetLayouts = &set_layout;
  info.pushConstantRangeCount = pushed_words > 0 ? 1 : 0;
  info.pPushConstantRanges = &pushed;
  const Instance& vk = context.api();
  return context.create("create a pipeline layout", vk.vkCreatePipelineLayout,
                        vk.vkDestroyPipelineLayout, info);
}

Handle<VkPipeline> create_pipeline(const Context& context, std::span<const std::uint32_t> spirv,
                                   VkPipelineLayout layout, VkPipelineCache cache) {
  const Instance& vk = context.api();
  auto code = structure<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
  code.codeSize = spirv.size_bytes();
  code.pCode = spirv.data();
  const Handle<VkShaderModule> shader =
      context.create("load a shader", vk.vkCreateShaderModule, vk.vkDestroyShaderModule, code);

  auto info =
      structure<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
  info.stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
  info.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT;
  info.stage.module = shader.get();
  info.stage.pName = "main";
  info.layout = layout;
  VkPipeline pipeline{};
  check(vk.vkCreateComputePipelines(context.device(), cache, 1, &info, nullptr, &pipeline),
        "create a pipeline");
  return context.own(pipeline, vk.vkDestroyPipeline);
}

/// A driver ignores `data` that is not its own.
Handle<VkPipelineCache> create_cache(const Context& context, std::string_view data) {
  auto info = structure<VkPipelineCacheCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO);
  info.initialDataSize = data.size();
  info.pInitialData = data.empty() ? nullptr : data.data();
  const Instance& vk = context.api();
  return context.create("create a pipeline cache", vk.vkCreatePipelineCache,
                        vk.vkDestroyPipelineCache, info);
}

/// Empty if the driver gives none.
std::string data_of(const Context& context, VkPipelineCache cache) {
  const auto get = context.api().vkGetPipelineCacheData;
  std::size_t size = 0;
  if (get(context.device(), cache, &size, nullptr) != VK_SUCCESS) return {};
  std::string data(size, '\0');
  data.resize(get(context.device(), cache, &size, data.data()) == VK_SUCCESS ? size : 0);
  return data;
}

std::uint32_t storage_bindings_of(const GpuProgramSource& source) {
  return source.binding_count + (source.counts_groups ? 1 : 0);
}

/// A binary is the number of words of SPIR-V, those words, and the data of a pipeline cache.
std::string pack(std::span<const std::uint32_t> spirv, std::string_view cache_data) {
  const std::uint32_t words = spirv.size();
  return std::string(reinterpret_cast<const char*>(&words), sizeof words)
      .append(reinterpret_cast<const char*>(spirv.data()), spirv.size_bytes())
      .append(cache_data);
}

/// Removes `count` words from the front of `binary`.
std::vector<std::uint32_t> take_words(std::string_view& binary, std::size_t count) {
  if (count == 0 || count > binary.size() / sizeof(std::uint32_t)) {
    fail(ErrorCode::DeviceFailure, "a binary of {} bytes cannot hold {} words", binary.size(),
         count);
  }
  std::vector<std::uint32_t> words(count);
  std::memcpy(words.data(), binary.data(), count * sizeof(std::uint32_t));
  binary.remove_prefix(count * sizeof(std::uint32_t));
  return words;
}

}  // namespace

Pipeline::Pipeline(const Context& context, std::span<const std::uint32_t> spirv,
                   const GpuProgramSource& source, VkPipelineCache cache)
    : set_layout(create_set_layout(context, storage_bindings_of(source))),
      layout(create_layout(context, set_layout.get(), source.uses.pushed_words)),
      pipeline(create_pipeline(context, spirv, layout.get(), cache)) {}

std::string describe_compiler(const FoundDevice& device) {
  const VkPhysicalDeviceProperties& own = device.properties;
  std::string text = fmt::format("vulkan\n{}\n{:x} {:x} {:x} ", device.info.hardware, own.vendorID,
                                 own.deviceID, own.driverVersion);
  for (const std::uint8_t byte : own.pipelineCacheUUID) text += fmt::format("{:02x}", byte);
  return fmt::format("{}\n{}\n{}", text, device.info.driver,
                     describe_glsl_compiler(device.float_controls));
}

CompiledProgram compile_source(const Context& context, const GpuProgramSource& source,
                               bool wants_binary) {
  const bool has_halves = source.uses.float16_storage || source.uses.float16_arithmetic;
  const CompiledGlsl glsl =
      compile_glsl(source.text, context.found().float_controls,
                   has_halves ? context.found().half_controls : FloatControls());
  if (glsl.spirv.empty()) fail_to_compile(context.found().info, source, glsl.log);
  const auto cache = wants_binary ? create_cache(context, {}) : Handle<VkPipelineCache>();
  CompiledProgram compiled{std::make_shared<Pipeline>(context, glsl.spirv, source, cache.get())};
  if (wants_binary) compiled.binary = pack(glsl.spirv, data_of(context, cache.get()));
  return compiled;
}

std::shared_ptr<Pipeline> load_binary(const Context& context, const GpuProgramSource& source,
                                      std::string_view binary) {
  const std::uint32_t words = take_words(binary, 1).front();
  const std::vector<std::uint32_t> spirv = take_words(binary, words);
  return std::make_shared<Pipeline>(context, spirv, source, create_cache(context, binary).get());
}

}  // namespace tercet::vulkan
