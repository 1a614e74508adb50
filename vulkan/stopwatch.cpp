#include "vulkan/stopwatch.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "shaders/driver/job_driver.hpp"

namespace tercet::vulkan {
namespace {

/// The stamp is taken once all earlier commands have finished.
constexpr auto kAfterAll = VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT;

}  // namespace

Stopwatch::Stopwatch(ContextPtr context) : context_(std::move(context)) {
  auto info = structure<VkQueryPoolCreateInfo>(VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO);
  info.queryType = VK_QUERY_TYPE_TIMESTAMP;
  info.queryCount = 2 * kDispatchesPerJob;
  const Instance& vk = context_->api();
  pool_ =
      context_->create("create a query pool", vk.vkCreateQueryPool, vk.vkDestroyQueryPool, info);
}

void Stopwatch::start(VkCommandBuffer commands, std::size_t position) const {
  context_->api().vkCmdResetQueryPool(commands, pool_.get(), 2 * position, 2);
  context_->api().vkCmdWriteTimestamp(commands, kAfterAll, pool_.get(), 2 * position);
}

void Stopwatch::stop(VkCommandBuffer commands, std::size_t position) const {
  context_->api().vkCmdWriteTimestamp(commands, kAfterAll, pool_.get(), 2 * position + 1);
}

std::optional<Timestamps> Stopwatch::read(std::size_t position) const {
  std::array<std::uint64_t, 2> ticks{};
  const VkResult result = context_->api().vkGetQueryPoolResults(
      context_->device(), pool_.get(), 2 * position, ticks.size(), sizeof ticks, ticks.data(),
      sizeof ticks[0], VK_QUERY_RESULT_64_BIT);
  if (result != VK_SUCCESS) return std::nullopt;

  // The counter wraps. Keeping at most 48 bits also keeps the product exact enough in a double.
  const FoundDevice& device = context_->found();
  const std::uint64_t mask = (std::uint64_t{1} << std::min(device.timestamp_bits, 48U)) - 1;
  const auto duration_of = [&](std::uint64_t count) {
    const double period = device.properties.limits.timestampPeriod;
    return std::chrono::nanoseconds(
        static_cast<std::int64_t>(static_cast<double>(count & mask) * period));
  };
  const std::chrono::nanoseconds begin = duration_of(ticks[0]);
  return Timestamps{begin, begin, begin + duration_of(ticks[1] - ticks[0])};
}

}  // namespace tercet::vulkan
