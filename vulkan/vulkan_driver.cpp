#include "vulkan/vulkan_driver.hpp"

#include <algorithm>
#include <array>

#include "core/driver/device_list.hpp"
#include "core/driver/job_driver.hpp"
#include "vulkan/allocator.hpp"
#include "vulkan/job.hpp"

namespace tercet::vulkan {
namespace {

MemoryUse tensor_memory(const FoundDevice& device, VulkanTransfers transfers) {
  if (transfers == VulkanTransfers::Flushed) return MemoryUse::Flushed;
  const bool is_discrete = device.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  return is_discrete || transfers == VulkanTransfers::Staged ? MemoryUse::DeviceOnly
                                                             : MemoryUse::Shared;
}

class Driver final : public JobDriver {
 public:
  Driver(const FoundDevice& device, MemoryUse tensor_memory)
      : JobDriver(device.info, device.limits),
        context_(std::make_shared<Context>(device)),
        allocator_(context_, tensor_memory),
        is_staged_(tensor_memory == MemoryUse::DeviceOnly) {
    start();
  }
  ~Driver() override { stop(); }

 private:
  std::unique_ptr<GpuMemory> create_memory(std::size_t bytes) override {
    return allocator_.allocate(bytes);
  }

  std::shared_ptr<JobProgram> create_program(const GpuProgramSource& source) override {
    const CompiledGlsl compiled = compile_glsl(source.text, context_->found().float_controls);
    if (compiled.spirv.empty()) fail_to_compile(source, compiled.log);
    return std::make_shared<Pipeline>(*context_, compiled.spirv, source.binding_count);
  }

  /// Readies `job` for a command that uses `memories`. This places every barrier within a job:
  /// commands that share no memory run side by side.
  void order_command(const Job& job, std::span<Memory* const> memories) {
    const auto used_since_barrier = [&](const Memory* memory) {
      return memory->barriers_before_use == barriers_;
    };
    if (std::any_of(memories.begin(), memories.end(), used_since_barrier)) {
      job.barrier();
      ++barriers_;
    }
    for (Memory* memory : memories) {
      memory->barriers_before_use = barriers_;
      use(*memory);
    }
  }

  Job& job_with_staging_left() {
    if (jobs_[open_job()]->staging_left() == 0) submit_open_job();
    return *jobs_[open_job()];
  }

  void upload(std::span<const std::byte> from, GpuMemory& to, std::size_t offset) override {
    auto* const memory = static_cast<Memory*>(&to);
    offset += memory->offset();
    if (!is_staged_) {
      wait_for(to);
      memory->block().write(from, offset);
      return;
    }
    while (!from.empty()) {
      Job& job = job_with_staging_left();
      const std::size_t bytes = std::min(from.size(), job.staging_left());
      const std::size_t staged = job.take_staging(bytes);
      job.staging().write(from.first(bytes), staged);
      order_command(job, {&memory, 1});
      job.copy(job.staging(), memory->block(), {staged, offset, bytes});
      from = from.subspan(bytes);
      offset += bytes;
    }
  }

  void download(GpuMemory& from, std::size_t offset, std::span<std::byte> to) override {
    auto* const memory = static_cast<Memory*>(&from);
    offset += memory->offset();
    if (!is_staged_) {
      wait_for(from);
      memory->block().read(offset, to);
      return;
    }
    while (!to.empty()) {
      Job& job = job_with_staging_left();
      const std::size_t bytes = std::min(to.size(), job.staging_left());
      const std::size_t staged = job.take_staging(bytes);
      order_command(job, {&memory, 1});
      job.copy(memory->block(), job.staging(), {offset, staged, bytes});
      wait_for(from);
      job.staging().read(staged, to.first(bytes));
      to = to.subspan(bytes);
      offset += bytes;
    }
  }

  void begin_job(std::size_t slot) override {
    if (!jobs_[slot]) jobs_[slot] = std::make_unique<Job>(context_);
    jobs_[slot]->begin();
  }

  void record(std::size_t slot, std::size_t position, const GpuDispatch& dispatch) override {
    memories_.clear();
    ranges_.clear();
    for (const GpuBinding& binding : dispatch.bindings) {
      auto& memory = static_cast<Memory&>(memory_of(binding.buffer));
      memories_.push_back(&memory);
      ranges_.push_back({memory.block().buffer(), memory.offset() + binding.offset, binding.bytes});
    }
    order_command(*jobs_[slot], memories_);
    jobs_[slot]->dispatch(position, dispatch, ranges_);
  }

  void submit_job(std::size_t slot) override {
    jobs_[slot]->submit();
    ++barriers_;
  }

  bool has_finished(std::size_t slot) override { return jobs_[slot]->has_finished(); }
  void wait_until_finished(std::size_t slot) override { jobs_[slot]->wait(); }
  void drain() noexcept override { context_->api().vkQueueWaitIdle(context_->queue()); }

  ContextPtr context_;
  Allocator allocator_;
  bool is_staged_;
  std::array<std::unique_ptr<Job>, kJobSlots> jobs_;
  std::uint64_t barriers_ = 1;  // New memory, at 0, counts as used before the last one.
  // Of the dispatch being recorded. They are members so that recording allocates nothing.
  std::vector<Memory*> memories_;
  std::vector<VkDescriptorBufferInfo> ranges_;
};

}  // namespace
}  // namespace tercet::vulkan

namespace tercet {

std::vector<DeviceInfo> list_vulkan_devices() { return infos_of(vulkan::found_devices()); }

std::unique_ptr<GpuDriver> open_vulkan_driver(std::size_t index) {
  return open_vulkan_driver_with(index, VulkanTransfers::Fastest);
}

std::unique_ptr<GpuDriver> open_vulkan_driver_with(std::size_t index, VulkanTransfers transfers) {
  const vulkan::FoundDevice& device = device_at(vulkan::found_devices(), "vulkan", index);
  return std::make_unique<vulkan::Driver>(device, vulkan::tensor_memory(device, transfers));
}

}  // namespace tercet
