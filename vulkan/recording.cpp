#include "vulkan/recording.hpp"

#include <array>
#include <utility>

namespace tercet::vulkan {
namespace {

constexpr VkPipelineStageFlags kGpuStages =
    VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr Scope kOurWrites{kGpuStages, VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT};
constexpr Scope kOurAccesses{
    kGpuStages, kOurWrites.accesses | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT};
constexpr Scope kAnyWrites{VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_ACCESS_MEMORY_WRITE_BIT};
constexpr Scope kAnyAccesses{VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                             VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};

Handle<VkDescriptorPool> create_descriptor_pool(const Context& context) {
  constexpr std::uint32_t kSets = kDispatchesPerJob;
  const std::array<VkDescriptorPoolSize, 2> sizes{{
      {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, kSets},
      {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, kSets * (context.found().limits.max_bindings + 1)},
  }};
  auto info = structure<VkDescriptorPoolCreateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO);
  info.maxSets = kSets;
  info.poolSizeCount = sizes.size();
  info.pPoolSizes = sizes.data();
  const Instance& vk = context.api();
  return context.create("create a descriptor pool", vk.vkCreateDescriptorPool,
                        vk.vkDestroyDescriptorPool, info);
}

Handle<VkCommandPool> create_command_pool(const Context& context) {
  auto info = structure<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
  info.queueFamilyIndex = context.found().queue_family;
  const Instance& vk = context.api();
  return context.create("create a command pool", vk.vkCreateCommandPool, vk.vkDestroyCommandPool,
                        info);
}

}  // namespace

Recording::Recording(ContextPtr context)
    : context_(std::move(context)),
      vk_(context_->api()),
      descriptor_pool_(create_descriptor_pool(*context_)),
      command_pool_(create_command_pool(*context_)) {
  auto info =
      structure<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
  info.commandPool = command_pool_.get();
  info.commandBufferCount = 1;
  check(vk_.vkAllocateCommandBuffers(context_->device(), &info, &commands_),
        "allocate a command buffer");
}

void Recording::record(const Script& script, const Stopwatch* stopwatch) {
  is_whole_ = false;
  begin();
  std::span<const BufferRange> ranges = script.ranges;
  const std::uint32_t* pushed = script.pushed.data();
  std::size_t position = 0;
  for (const Command& command : script.commands) {
    const std::span own = std::exchange(ranges, ranges.subspan(command.range_count));
    if (command.follows_barrier) barrier(kOurWrites, kOurAccesses);
    if (command.pipeline == nullptr) {
      const VkBufferCopy copy{own[0].offset, own[1].offset, own[0].bytes};
      vk_.vkCmdCopyBuffer(commands_, own[0].buffer, own[1].buffer, 1, &copy);
      continue;
    }
    bind(*command.pipeline, own.first(command.range_count));
    if (const std::uint32_t words = command.pipeline->pushed_words; words > 0) {
      vk_.vkCmdPushConstants(commands_, command.pipeline->layout.get(), VK_SHADER_STAGE_COMPUTE_BIT,
                             0, words * sizeof *pushed, pushed);
      pushed += words;
    }
    if (command.is_stamped) stopwatch->start(commands_, position);
    vk_.vkCmdDispatch(commands_, command.group_count, 1, 1);
    if (command.is_stamped) stopwatch->stop(commands_, position);
    ++position;
  }
  const Scope& later = context_->is_callers() ? kAnyAccesses : kOurAccesses;
  barrier(kOurWrites, {later.stages | VK_PIPELINE_STAGE_HOST_BIT,
                       later.accesses | VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT});
  check(vk_.vkEndCommandBuffer(commands_), "end a command buffer");
  script_ = script;
  is_whole_ = true;
}

void Recording::begin() {
  VkDevice device = context_->device();
  check(vk_.vkResetCommandPool(device, command_pool_.get(), 0), "reset a command pool");
  check(vk_.vkResetDescriptorPool(device, descriptor_pool_.get(), 0), "reset a descriptor pool");
  const auto info =
      structure<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
  check(vk_.vkBeginCommandBuffer(commands_, &info), "begin a command buffer");
  if (context_->is_callers()) barrier(kAnyWrites, kOurAccesses);
}

VkDescriptorSet Recording::allocate_set(const Pipeline& pipeline) const {
  auto info =
      structure<VkDescriptorSetAllocateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO);
  info.descriptorPool = descriptor_pool_.get();
  info.descriptorSetCount = 1;
  info.pSetLayouts = &pipeline.set_layout.get();
  VkDescriptorSet set{};
  check(vk_.vkAllocateDescriptorSets(context_->device(), &info, &set), "allocate a descriptor set");
  return set;
}

void Recording::bind(const Pipeline& pipeline, std::span<const BufferRange> ranges) {
  VkDescriptorSet set = allocate_set(pipeline);
  buffers_.resize(ranges.size());
  writes_.assign(ranges.size(),
                 structure<VkWriteDescriptorSet>(VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET));
  for (std::uint32_t binding = 0; binding < ranges.size(); ++binding) {
    buffers_[binding] = {ranges[binding].buffer, ranges[binding].offset, ranges[binding].bytes};
    VkWriteDescriptorSet& write = writes_[binding];
    write.dstSet = set;
    write.dstBinding = binding;
    write.descriptorCount = 1;
    write.descriptorType = descriptor_type(binding);
    write.pBufferInfo = &buffers_[binding];
  }
  vk_.vkUpdateDescriptorSets(context_->device(), writes_.size(), writes_.data(), 0, nullptr);
  vk_.vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.pipeline.get());
  vk_.vkCmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.layout.get(), 0,
                              1, &set, 0, nullptr);
}

void Recording::barrier(const Scope& earlier, const Scope& later) const {
  auto memory = structure<VkMemoryBarrier>(VK_STRUCTURE_TYPE_MEMORY_BARRIER);
  memory.srcAccessMask = earlier.accesses;
  memory.dstAccessMask = later.accesses;
  vk_.vkCmdPipelineBarrier(commands_, earlier.stages, later.stages, 0, 1, &memory, 0, nullptr, 0,
                           nullptr);
}

}  // namespace tercet::vulkan
