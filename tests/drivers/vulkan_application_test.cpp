#if TERCET_VULKAN

#include <gmock/gmock.h>

#include "application.hpp"
#include "support/errors.hpp"
#include "tercet/vulkan.hpp"
#include "vulkan/job.hpp"

namespace tercet::testing {
namespace {

constexpr std::size_t kVulkanBytes = Application::kFloats * sizeof(float);
constexpr VkBufferUsageFlags kStorage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
constexpr VkBufferUsageFlags kSource = VK_BUFFER_USAGE_TRANSFER_SRC_BIT;

struct VulkanApplication final : Application {
  VulkanApplication() = default;
  VulkanApplication(const VulkanApplication&) = delete;
  VulkanApplication& operator=(const VulkanApplication&) = delete;
  ~VulkanApplication() override { job.drain(); }

  vulkan::Queue queue() const {
    return {found.instance->handle.get(), found.handle,     context->device(),
            found.queue_family,           context->queue(), found.float_controls.any()};
  }
  Device adopt() const override { return vulkan::adopt(queue()); }
  Tensor wrap(const Device& device, const TensorInfo& info, const Dims& strides,
              std::size_t offset) const override {
    return vulkan::wrap(device, {block.buffer(), kVulkanBytes, kStorage | kSource}, info, strides,
                        offset);
  }
  void submit(const Device& device) const override { vulkan::submit(device); }

  void write(const std::vector<float>& values) override {
    job.drain();
    job.staging().write(std::as_bytes(std::span(values)), 0);
    copy(job.staging(), block);
  }
  std::vector<float> read() override {
    job.drain();
    copy(block, job.staging());
    job.wait();
    std::vector<float> values(kFloats);
    job.staging().read(0, std::as_writable_bytes(std::span(values)));
    return values;
  }

  void copy(const vulkan::Block& from, const vulkan::Block& to) {
    job.begin();
    job.copy({from.buffer(), 0, kVulkanBytes}, {to.buffer(), 0, kVulkanBytes});
    job.submit();
  }

  const vulkan::FoundDevice& found = vulkan::found_devices().at(0);
  vulkan::ContextPtr context = std::make_shared<vulkan::Context>(found);
  vulkan::Block block{context, kVulkanBytes, vulkan::MemoryUse::DeviceOnly};
  vulkan::Job job{context};
};

TEST(vulkan_adoption, RejectsAQueueThatItCannotUse) {
  const VulkanApplication application;
  vulkan::Queue queue = application.queue();
  queue.family = 99;
  EXPECT_THAT([&] { vulkan::adopt(queue); }, Rejects("queue family 99"));
  EXPECT_THAT([] { vulkan::adopt({}); }, Rejects("null"));
}

TEST(vulkan_adoption, HoldsBuffersToTheirUsageEvenWithoutFloatControls) {
  VulkanApplication application;
  application.write(std::vector<float>(Application::kFloats, 3));
  vulkan::Queue queue = application.queue();
  queue.has_float_controls = false;
  const Device device = vulkan::adopt(queue);
  EXPECT_TRUE(device.info().flushes_subnormals);
  const auto wrap = [&](VkBuffer buffer, VkBufferUsageFlags usage) {
    return vulkan::wrap(device, {buffer, kVulkanBytes, usage}, {DataType::Float, {2}});
  };
  VkBuffer buffer = application.block.buffer();
  EXPECT_THAT([&] { wrap({}, kStorage); }, Rejects("null"));
  EXPECT_THAT([&] { wrap(buffer, kSource); }, Rejects("STORAGE_BUFFER_BIT"));
  EXPECT_THAT([&] { wrap(buffer, kStorage).to_vector<float>(); }, Rejects("TRANSFER_SRC_BIT"));
  EXPECT_THAT((-wrap(buffer, kStorage)).to_vector<float>(), ::testing::ElementsAre(-3, -3));
}

}  // namespace

std::unique_ptr<Application> start_vulkan_application() {
  return std::make_unique<VulkanApplication>();
}

}  // namespace tercet::testing

#endif
