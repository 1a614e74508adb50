// A command buffer with its descriptors, parameters and fence, recycled from one job to the next.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "vulkan/block.hpp"
#include "vulkan/group_counters.hpp"
#include "vulkan/pipeline.hpp"
#include "vulkan/stopwatch.hpp"

namespace tercet::vulkan {

/// One side of a barrier.
struct Scope {
  VkPipelineStageFlags stages;
  VkAccessFlags accesses;
};

class Job {
 public:
  static constexpr std::size_t kStagingBytes = std::size_t{8} << 20;

  explicit Job(ContextPtr context);

  /// The previous job must have finished.
  void begin();
  /// `position` counts the job's dispatches, and `tensors` are those of dispatch.bindings, and then
  /// its counter if it has one.
  void dispatch(std::size_t position, const GpuDispatch& dispatch,
                std::span<const VkDescriptorBufferInfo> tensors, bool is_stamped);
  void copy(VkBuffer from, VkBuffer to, const VkBufferCopy& range) const;
  /// Makes later commands wait for earlier ones, and see what they wrote.
  void barrier() const;
  /// Ends with a barrier that also covers the host and all later commands on the queue.
  void submit();

  bool has_finished() const;
  void wait() const;
  /// Waits if it was submitted, and ignores failure.
  void drain() const noexcept;
  std::optional<Timestamps> timestamps(std::size_t position) const;

  VkDescriptorBufferInfo next_counter() { return counters_.next(); }
  std::uint32_t take_finished_groups() { return counters_.take_total(); }

  /// Memory for the job's copies, which is allocated on first use.
  const Block& staging();
  std::size_t staging_left() const { return kStagingBytes - staging_used_; }
  /// The offset in staging() of `bytes` bytes, at most staging_left().
  std::size_t take_staging(std::size_t bytes);

 private:
  VkDescriptorSet allocate_set(const Pipeline& pipeline) const;
  void barrier(const Scope& earlier, const Scope& later) const;

  ContextPtr context_;
  const Instance& vk_;
  Block parameters_;
  GroupCounters counters_;
  std::optional<Block> staging_;
  std::size_t staging_used_ = 0;
  Handle<VkDescriptorPool> descriptor_pool_;
  Handle<VkCommandPool> command_pool_;
  VkCommandBuffer commands_ = nullptr;
  Handle<VkFence> fence_;
  bool is_submitted_ = false;
  std::unique_ptr<Stopwatch> stopwatch_;
  std::vector<VkWriteDescriptorSet> writes_;
};

}  // namespace tercet::vulkan
