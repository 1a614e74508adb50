// A compute shader, ready to dispatch.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "shaders/driver/job_driver.hpp"
#include "vulkan/context.hpp"
#include "vulkan/serial_number.hpp"

namespace tercet::vulkan {

/// Binding 0 holds the parameters, and tensors follow.
constexpr VkDescriptorType descriptor_type(std::uint32_t binding) {
  return binding == 0 ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

struct Pipeline final : JobProgram {
  Pipeline(const Context& context, std::span<const std::uint32_t> spirv,
           const GpuProgramSource& source, VkPipelineCache cache);

  const std::uint64_t serial_number = next_serial_number();
  Handle<VkDescriptorSetLayout> set_layout;
  Handle<VkPipelineLayout> layout;
  Handle<VkPipeline> pipeline;
};

/// All that a binary depends on besides its source.
std::string describe_compiler(const FoundDevice& device);

/// The binary holds the SPIR-V, and a pipeline cache with this one pipeline.
CompiledProgram compile_source(const Context& context, const GpuProgramSource& source,
                               bool wants_binary);

/// Throws if `binary` is not one, or the driver rejects it.
std::shared_ptr<Pipeline> load_binary(const Context& context, const GpuProgramSource& source,
                                      std::string_view binary);

}  // namespace tercet::vulkan
