#include "vulkan/group_counters.hpp"

#include <numeric>
#include <utility>

#include "shaders/driver/job_driver.hpp"

namespace tercet::vulkan {

GroupCounters::GroupCounters(const ContextPtr& context)
    : words_apart_(context->found().limits.binding_alignment / sizeof(std::uint32_t)),
      words_(kDispatchesPerJob * words_apart_),
      block_(context, std::span(words_).size_bytes(), MemoryUse::Staging) {
  block_.write(std::as_bytes(std::span(words_)), 0);
}

VkDescriptorBufferInfo GroupCounters::next() {
  return {block_.buffer(), used_++ * words_apart_ * sizeof(std::uint32_t), sizeof(std::uint32_t)};
}

std::uint32_t GroupCounters::take_total() {
  const std::span used = std::span(words_).first(std::exchange(used_, 0) * words_apart_);
  const std::uint32_t before = std::reduce(used.begin(), used.end());
  block_.read(0, std::as_writable_bytes(used));
  return std::reduce(used.begin(), used.end()) - before;
}

}  // namespace tercet::vulkan
