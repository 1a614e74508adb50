#include "vulkan/pipeline.hpp"

#include <vector>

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

Handle<VkPipelineLayout> create_layout(const Context& context, VkDescriptorSetLayout set_layout) {
  auto info = structure<VkPipelineLayoutCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
  info.setLayoutCount = 1;
  info.pSetLayouts = &set_layout;
  const Instance& vk = context.api();
  return context.create("create a pipeline layout", vk.vkCreatePipelineLayout,
                        vk.vkDestroyPipelineLayout, info);
}

Handle<VkPipeline> create_pipeline(const Context& context, std::span<const std::uint32_t> spirv,
                                   VkPipelineLayout layout) {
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
  check(vk.vkCreateComputePipelines(context.device(), VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
        "create a pipeline");
  return context.own(pipeline, vk.vkDestroyPipeline);
}

}  // namespace

Pipeline::Pipeline(const Context& context, std::span<const std::uint32_t> spirv,
                   std::uint32_t storage_bindings)
    : set_layout(create_set_layout(context, storage_bindings)),
      layout(create_layout(context, set_layout.get())),
      pipeline(create_pipeline(context, spirv, layout.get())) {}

}  // namespace tercet::vulkan
