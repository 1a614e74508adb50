// A compute shader, ready to dispatch.
#pragma once

#include <cstdint>
#include <span>

#include "core/driver/job_driver.hpp"
#include "vulkan/context.hpp"

namespace tercet::vulkan {

/// Binding 0 holds the parameters, and tensors follow.
constexpr VkDescriptorType descriptor_type(std::uint32_t binding) {
  return binding == 0 ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

struct Pipeline final : JobProgram {
  Pipeline(const Context& context, std::span<const std::uint32_t> spirv,
           std::uint32_t storage_bindings);

  Handle<VkDescriptorSetLayout> set_layout;
  Handle<VkPipelineLayout> layout;
  Handle<VkPipeline> pipeline;
};

}  // namespace tercet::vulkan
