// What the OpenCL and Vulkan drivers share: batching, waiting, and the reuse of memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shaders/driver/buffer_pool.hpp"
#include "shaders/driver/device_clock.hpp"
#include "shaders/driver/gpu_driver.hpp"
#include "tercet/error.hpp"

namespace tercet {

/// Dispatches are batched into jobs, which take turns in a ring of slots. A slot holds what its job
/// needs until it has finished, so the ring bounds how far the host runs ahead of the GPU.
inline constexpr std::size_t kJobSlots = 8;
inline constexpr std::size_t kDispatchesPerJob = 64;
/// With the ticket, in whole quads.
inline constexpr std::size_t kGpuParameterBytes = (kMaxGpuParameters + 4) * sizeof(std::uint32_t);

using ParameterBlock = std::array<std::uint32_t, kGpuParameterBytes / sizeof(std::uint32_t)>;

/// The parameters and the ticket, as the program reads them.
ParameterBlock parameter_block(const GpuDispatch& dispatch);

/// The base of the programs of a JobDriver.
struct JobProgram : GpuProgram {
  std::uint32_t binding_count = 0;
  bool counts_groups = false;
  std::uint32_t pushed_words = 0;
};

struct CompiledProgram {
  std::shared_ptr<JobProgram> program;
  std::string binary{};  ///< For the cache on disk. Empty if it was not wanted, or not given.
};

/// A GpuDriver that leaves only the calls of its API to the derived class. Once a job has failed,
/// buffers hold unknown data, so every later call throws.
class JobDriver : public GpuDriver {
 public:
  const DeviceInfo& info() const final { return info_; }
  const GpuLimits& limits() const final { return limits_; }
  GpuActivity activity() const final { return activity_; }

  BufferPtr allocate(std::size_t bytes) final;
  BufferPtr adopt(const CallersBuffer& buffer) final;
  void write(std::span<const std::byte> from, const BufferPtr& to, std::size_t offset) final;
  void read(const BufferPtr& from, std::size_t offset, std::span<std::byte> to) final;
  std::shared_ptr<GpuProgram> compile(const GpuProgramSource& source) final;
  void dispatch(const GpuDispatch& dispatch) final;
  void submit() final;
  void finish() final;

  /// Waits for the submitted jobs of every driver, so that none runs while the process exits.
  static void drain_all() noexcept;

 protected:
  /// `compiler` names all that a program's binary depends on besides its source.
  JobDriver(DeviceInfo info, const GpuLimits& limits, std::string compiler);

  /// The derived class calls these last in its constructor, and first in its destructor.
  void start();
  void stop() noexcept;

  /// The slot of the job that is being recorded. Begins a job if there is none.
  std::size_t open_job();
  /// Notes that the open job uses `memory`.
  void use(GpuMemory& memory) const { memory.last_use = submitted_ + 1; }
  void submit_open_job();
  /// Waits until no job uses `memory`.
  void wait_for(const GpuMemory& memory) { wait_for_job(memory.last_use); }
  GpuMemory& memory_of(const BufferPtr& buffer) const { return pool_->memory_of(buffer); }
  void count_barrier() { ++activity_.barriers; }
  void count_replay() { ++activity_.replays; }

 private:
  virtual std::unique_ptr<GpuMemory> create_memory(std::size_t bytes) = 0;
  /// Null unless the queue is the application's.
  virtual std::unique_ptr<GpuMemory> adopt_memory(const CallersBuffer& buffer) = 0;
  virtual CompiledProgram create_program(const GpuProgramSource& source, bool wants_binary) = 0;
  /// Throws if the driver rejects the binary.
  virtual std::shared_ptr<JobProgram> load_program(const GpuProgramSource& source,
                                                   std::string_view binary) = 0;
  virtual void upload(std::span<const std::byte> from, GpuMemory& to, std::size_t offset) = 0;
  virtual void download(GpuMemory& from, std::size_t offset, std::span<std::byte> to) = 0;

  /// The slot's previous job has finished.
  virtual void begin_job(std::size_t slot) = 0;
  /// Adds the job's dispatch number `position`, which is less than kDispatchesPerJob.
  virtual void record(std::size_t slot, std::size_t position, const GpuDispatch& dispatch,
                      bool is_stamped) = 0;
  virtual void submit_job(std::size_t slot) = 0;
  virtual bool has_finished(std::size_t slot) = 0;
  virtual void wait_until_finished(std::size_t slot) = 0;
  /// What the programs of the slot's finished job have counted, modulo 2^32. Called once for a job,
  /// and only if one of them counts.
  virtual std::uint32_t take_finished_groups(std::size_t slot) = 0;
  /// Whether the next dispatch may be stamped.
  virtual bool has_timestamps() = 0;
  /// Of a stamped dispatch of a finished job. Nothing if the device fails to give them.
  virtual std::optional<Timestamps> timestamps(std::size_t slot, std::size_t position) = 0;
  /// Waits for everything that reached the GPU, even after a failure.
  virtual void drain() noexcept = 0;

  struct Queued {
    std::shared_ptr<GpuProgram> program;
    std::shared_ptr<GpuTimer> timer;
    bool is_stamped;
  };
  struct Slot {
    std::vector<Queued> dispatches;
    std::uint64_t groups_to_count = 0;
    bool is_timed = false;
    DeviceClock::HostTime submitted;  ///< Only if it is timed.
  };

  std::unique_lock<std::mutex> enter();
  std::size_t slot_of(JobNumber job) const { return (job - first_in_ring_) % kJobSlots; }
  std::shared_ptr<JobProgram> cached_program(const GpuProgramSource& source, std::string_view key);
  void check_bindings(const GpuDispatch& dispatch) const;
  void expect_all_groups(std::size_t slot);
  void report_times(std::size_t slot);
  void settle() noexcept;
  template <class Action>
  void remembering_failure(const Action& action);
  std::unique_ptr<GpuMemory> reuse_memory(std::size_t capacity);
  std::unique_ptr<GpuMemory> new_memory(std::size_t capacity);
  void wait_for_job(JobNumber job);
  void wait_for_all();
  void retire_finished_jobs();
  void retire_oldest_job();

  DeviceInfo info_;
  GpuLimits limits_;
  std::string compiler_;
  std::shared_ptr<BufferPool> pool_ = std::make_shared<BufferPool>();
  std::map<std::uint64_t, std::weak_ptr<Buffer>> adopted_;  // By handle.
  std::array<Slot, kJobSlots> slots_;
  DeviceClock clock_;
  GpuActivity activity_;
  JobNumber first_in_ring_ = 0;
  JobNumber submitted_ = 0;
  JobNumber finished_ = 0;
  bool job_is_open_ = false;
  std::optional<Error> failure_;
  std::mutex mutex_;  // Calls never overlap each other, but process exit may overlap one.
};

/// Throws, with the first error in a compiler's `log`.
[[noreturn]] void fail_to_compile(const DeviceInfo& device, const GpuProgramSource& source,
                                  std::string_view log);

}  // namespace tercet
