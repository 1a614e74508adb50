#include "vulkan/vulkan_driver.hpp"

#include <algorithm>
#include <array>

#include "shaders/driver/device_list.hpp"
#include "shaders/driver/job_driver.hpp"
#include "vulkan/allocator.hpp"
#include "vulkan/job.hpp"

namespace tercet::vulkan {
namespace {

class Driver final : public JobDriver {
 public:
  explicit Driver(ContextPtr context)
      : JobDriver(context->found().info, context->found().limits,
                  describe_compiler(context->found())),
        context_(std::move(context)),
        is_staged_(!context_->found().shares_host_memory),
        allocator_(context_, is_staged_ ? MemoryUse::DeviceOnly : MemoryUse::Shared) {
    start();
  }
  ~Driver() override { stop(); }

 private:
  std::unique_ptr<GpuMemory> create_memory(std::size_t bytes) override {
    return allocator_.allocate(bytes);
  }

  std::unique_ptr<GpuMemory> adopt_memory(const CallersBuffer& buffer) override {
    return context_->is_callers() ? std::make_unique<Memory>(buffer) : nullptr;
  }

  CompiledProgram create_program(const GpuProgramSource& source, bool wants_binary) override {
    return compile_source(*context_, source, wants_binary);
  }

  std::shared_ptr<JobProgram> load_program(const GpuProgramSource& source,
                                           std::string_view binary) override {
    return load_binary(*context_, source, binary);
  }

  /// For a command of the open job.
  BufferRange range_in(Memory& memory, std::size_t offset, std::size_t bytes) const {
    use(memory);
    return {memory.buffer(), offset, bytes, memory.serial_number};
  }

  bool is_mapped(const Memory& memory) const { return !is_staged_ && !memory.is_callers; }

  Job& job_with_staging_left() {
    if (jobs_[open_job()]->staging_left() == 0) submit_open_job();
    return *jobs_[open_job()];
  }

  void upload(std::span<const std::byte> from, GpuMemory& to, std::size_t offset) override {
    auto* const memory = static_cast<Memory*>(&to);
    offset += memory->offset();
    if (!memory->allows(VK_BUFFER_USAGE_TRANSFER_DST_BIT)) {
      reject("a copy from the host needs a buffer with VK_BUFFER_USAGE_TRANSFER_DST_BIT");
    }
    if (is_mapped(*memory)) {
      wait_for(to);
      memory->block().write(from, offset);
      return;
    }
    while (!from.empty()) {
      Job& job = job_with_staging_left();
      const std::size_t bytes = std::min(from.size(), job.staging_left());
      const std::size_t staged = job.take_staging(bytes);
      job.staging().write(from.first(bytes), staged);
      if (job.copy({job.staging().buffer(), staged, bytes}, range_in(*memory, offset, bytes)))
        count_barrier();
      from = from.subspan(bytes);
      offset += bytes;
    }
  }

  void download(GpuMemory& from, std::size_t offset, std::span<std::byte> to) override {
    auto* const memory = static_cast<Memory*>(&from);
    offset += memory->offset();
    if (!memory->allows(VK_BUFFER_USAGE_TRANSFER_SRC_BIT)) {
      reject("a copy to the host needs a buffer with VK_BUFFER_USAGE_TRANSFER_SRC_BIT");
    }
    if (is_mapped(*memory)) {
      wait_for(from);
      memory->block().read(offset, to);
      return;
    }
    while (!to.empty()) {
      Job& job = job_with_staging_left();
      const std::size_t bytes = std::min(to.size(), job.staging_left());
      const std::size_t staged = job.take_staging(bytes);
      if (job.copy(range_in(*memory, offset, bytes), {job.staging().buffer(), staged, bytes}))
        count_barrier();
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

  void record(std::size_t slot, std::size_t position, const GpuDispatch& dispatch,
              bool is_stamped) override {
    ranges_.clear();
    for (const GpuBinding& binding : dispatch.bindings) {
      auto& memory = static_cast<Memory&>(memory_of(binding.buffer));
      ranges_.push_back(range_in(memory, memory.offset() + binding.offset, binding.bytes));
      ranges_.back().is_written = !binding.is_only_read;
    }
    if (jobs_[slot]->dispatch(position, dispatch, ranges_, is_stamped)) count_barrier();
  }

  void submit_job(std::size_t slot) override {
    if (jobs_[slot]->submit()) count_replay();
  }

  bool has_finished(std::size_t slot) override { return jobs_[slot]->has_finished(); }
  void wait_until_finished(std::size_t slot) override { jobs_[slot]->wait(); }
  std::uint32_t take_finished_groups(std::size_t slot) override {
    return jobs_[slot]->take_finished_groups();
  }
  bool has_timestamps() override { return context_->found().timestamp_bits != 0; }
  std::optional<Timestamps> timestamps(std::size_t slot, std::size_t position) override {
    return jobs_[slot]->timestamps(position);
  }

  /// Waits on fences, since the application may be using the queue.
  void drain() noexcept override {
    for (const std::unique_ptr<Job>& job : jobs_) {
      if (job) job->drain();
    }
    if (!context_->is_callers()) context_->api().vkQueueWaitIdle(context_->queue());
  }

  ContextPtr context_;
  bool is_staged_;
  Allocator allocator_;
  std::array<std::unique_ptr<Job>, kJobSlots> jobs_;
  std::vector<BufferRange> ranges_;  // A member, so that a dispatch allocates nothing.
};

}  // namespace
}  // namespace tercet::vulkan

namespace tercet {

std::vector<DeviceInfo> list_vulkan_devices() { return infos_of(vulkan::found_devices()); }

std::unique_ptr<GpuDriver> open_vulkan_driver(std::size_t index, const GpuFeatures& features) {
  return std::make_unique<vulkan::Driver>(std::make_shared<vulkan::Context>(
      restricted(device_at(vulkan::found_devices(), "vulkan", index), features)));
}

std::unique_ptr<GpuDriver> adopt_vulkan_queue(const vulkan::Queue& queue) {
  vulkan::FoundDevice device = vulkan::device_of(queue);
  device.info.name = "vulkan:adopted";
  return std::make_unique<vulkan::Driver>(std::make_shared<vulkan::Context>(device, queue));
}

}  // namespace tercet
