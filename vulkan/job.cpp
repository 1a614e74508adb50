#include "vulkan/job.hpp"

#include <array>
#include <limits>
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

constexpr std::uint64_t kForever = std::numeric_limits<std::uint64_t>::max();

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
  info.flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT;
  info.queueFamilyIndex = context.found().queue_family;
  const Instance& vk = context.api();
  return context.create("create a command pool", vk.vkCreateCommandPool, vk.vkDestroyCommandPool,
                        info);
}

}  // namespace

Job::Job(ContextPtr context)
    : context_(std::move(context)),
      vk_(context_->api()),
      parameters_(context_, kDispatchesPerJob * kGpuParameterBytes, MemoryUse::Parameters),
      counters_(context_),
      descriptor_pool_(create_descriptor_pool(*context_)),
      command_pool_(create_command_pool(*context_)),
      fence_(context_->create("create a fence", vk_.vkCreateFence, vk_.vkDestroyFence,
                              structure<VkFenceCreateInfo>(VK_STRUCTURE_TYPE_FENCE_CREATE_INFO))) {
  auto info =
      structure<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
  info.commandPool = command_pool_.get();
  info.commandBufferCount = 1;
  check(vk_.vkAllocateCommandBuffers(context_->device(), &info, &commands_),
        "allocate a command buffer");
}

void Job::begin() {
  VkDevice device = context_->device();
  is_submitted_ = false;
  check(vk_.vkResetFences(device, 1, &fence_.get()), "reset a fence");
  check(vk_.vkResetCommandPool(device, command_pool_.get(), 0), "reset a command pool");
  check(vk_.vkResetDescriptorPool(device, descriptor_pool_.get(), 0), "reset a descriptor pool");
  staging_used_ = 0;

  auto info = structure<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
  info.flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
  check(vk_.vkBeginCommandBuffer(commands_, &info), "begin a command buffer");
  if (context_->is_callers()) barrier(kAnyWrites, kOurAccesses);
}

VkDescriptorSet Job::allocate_set(const Pipeline& pipeline) const {
  auto info =
      structure<VkDescriptorSetAllocateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO);
  info.descriptorPool = descriptor_pool_.get();
  info.descriptorSetCount = 1;
  info.pSetLayouts = &pipeline.set_layout.get();
  VkDescriptorSet set{};
  check(vk_.vkAllocateDescriptorSets(context_->device(), &info, &set), "allocate a descriptor set");
  return set;
}

void Job::dispatch(std::size_t position, const GpuDispatch& dispatch,
                   std::span<const VkDescriptorBufferInfo> tensors, bool is_stamped) {
  const VkDescriptorBufferInfo parameters{parameters_.buffer(), position * kGpuParameterBytes,
                                          kGpuParameterBytes};
  if (!dispatch.parameters.empty()) {
    parameters_.write(std::as_bytes(dispatch.parameters), parameters.offset);
  }

  const auto& pipeline = static_cast<const Pipeline&>(*dispatch.program);
  VkDescriptorSet set = allocate_set(pipeline);
  writes_.assign(tensors.size() + 1,
                 structure<VkWriteDescriptorSet>(VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET));
  for (std::uint32_t binding = 0; binding < writes_.size(); ++binding) {
    VkWriteDescriptorSet& write = writes_[binding];
    write.dstSet = set;
    write.dstBinding = binding;
    write.descriptorCount = 1;
    write.descriptorType = descriptor_type(binding);
    write.pBufferInfo = binding == 0 ? &parameters : &tensors[binding - 1];
  }
  vk_.vkUpdateDescriptorSets(context_->device(), writes_.size(), writes_.data(), 0, nullptr);

  vk_.vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.pipeline.get());
  vk_.vkCmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.layout.get(), 0,
                              1, &set, 0, nullptr);
  if (is_stamped && !stopwatch_) stopwatch_ = std::make_unique<Stopwatch>(context_);
  if (is_stamped) stopwatch_->start(commands_, position);
  vk_.vkCmdDispatch(commands_, dispatch.group_count, 1, 1);
  if (is_stamped) stopwatch_->stop(commands_, position);
}

void Job::copy(VkBuffer from, VkBuffer to, const VkBufferCopy& range) const {
  vk_.vkCmdCopyBuffer(commands_, from, to, 1, &range);
}

void Job::barrier() const { barrier(kOurWrites, kOurAccesses); }

void Job::barrier(const Scope& earlier, const Scope& later) const {
  auto memory = structure<VkMemoryBarrier>(VK_STRUCTURE_TYPE_MEMORY_BARRIER);
  memory.srcAccessMask = earlier.accesses;
  memory.dstAccessMask = later.accesses;
  vk_.vkCmdPipelineBarrier(commands_, earlier.stages, later.stages, 0, 1, &memory, 0, nullptr, 0,
                           nullptr);
}

void Job::submit() {
  const Scope& later = context_->is_callers() ? kAnyAccesses : kOurAccesses;
  barrier(kOurWrites, {later.stages | VK_PIPELINE_STAGE_HOST_BIT,
                       later.accesses | VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT});
  check(vk_.vkEndCommandBuffer(commands_), "end a command buffer");
  auto info = structure<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
  info.commandBufferCount = 1;
  info.pCommandBuffers = &commands_;
  check(vk_.vkQueueSubmit(context_->queue(), 1, &info, fence_.get()), "submit kernels");
  is_submitted_ = true;
}

bool Job::has_finished() const {
  // An error counts as finished, and wait() reports it.
  return vk_.vkGetFenceStatus(context_->device(), fence_.get()) != VK_NOT_READY;
}

void Job::wait() const {
  check(vk_.vkWaitForFences(context_->device(), 1, &fence_.get(), VK_TRUE, kForever),
        "run kernels");
}

void Job::drain() const noexcept {
  if (is_submitted_) vk_.vkWaitForFences(context_->device(), 1, &fence_.get(), VK_TRUE, kForever);
}

std::optional<Timestamps> Job::timestamps(std::size_t position) const {
  return stopwatch_ ? stopwatch_->read(position) : std::nullopt;
}

const Block& Job::staging() {
  if (!staging_) staging_.emplace(context_, kStagingBytes, MemoryUse::Staging);
  return *staging_;
}

std::size_t Job::take_staging(std::size_t bytes) {
  const std::size_t offset = staging_used_;
  staging_used_ += (bytes + kBlockAlignment - 1) / kBlockAlignment * kBlockAlignment;
  return offset;
}

}  // namespace tercet::vulkan
