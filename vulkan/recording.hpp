// A command buffer with its descriptor sets, which can be submitted again and again.
#pragma once

#include <span>
#include <vector>

#include "vulkan/script.hpp"
#include "vulkan/stopwatch.hpp"

namespace tercet::vulkan {

/// One side of a barrier.
struct Scope {
  VkPipelineStageFlags stages;
  VkAccessFlags accesses;
};

class Recording {
 public:
  explicit Recording(ContextPtr context);

  bool holds(const Script& script) const { return is_whole_ && script == script_; }
  VkCommandBuffer commands() const { return commands_; }

  /// Replaces what it holds, which must not be running. It ends with a barrier that also covers the
  /// host and all later commands on the queue. `stopwatch` may be null if no command is stamped.
  void record(const Script& script, const Stopwatch* stopwatch);

 private:
  void begin();
  VkDescriptorSet allocate_set(const Pipeline& pipeline) const;
  void bind(const Pipeline& pipeline, std::span<const BufferRange> ranges);
  void barrier(const Scope& earlier, const Scope& later) const;

  ContextPtr context_;
  const Instance& vk_;
  Handle<VkDescriptorPool> descriptor_pool_;
  Handle<VkCommandPool> command_pool_;
  VkCommandBuffer commands_ = nullptr;
  Script script_;
  bool is_whole_ = false;
  // Members, so that recording allocates nothing.
  std::vector<VkDescriptorBufferInfo> buffers_;
  std::vector<VkWriteDescriptorSet> writes_;
};

}  // namespace tercet::vulkan
