// The timestamps around the dispatches of one job.
#pragma once

#include <cstddef>
#include <optional>

#include "shaders/driver/device_clock.hpp"
#include "vulkan/context.hpp"

namespace tercet::vulkan {

/// `position` counts the job's dispatches. The queue's family must have timestamps.
class Stopwatch {
 public:
  explicit Stopwatch(ContextPtr context);

  void start(VkCommandBuffer commands, std::size_t position) const;
  void stop(VkCommandBuffer commands, std::size_t position) const;
  /// Once the job has finished.
  std::optional<Timestamps> read(std::size_t position) const;

 private:
  ContextPtr context_;
  Handle<VkQueryPool> pool_;
};

}  // namespace tercet::vulkan
