// What the OpenCL and Vulkan drivers share: batching, waiting, and the reuse of memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/driver/buffer_pool.hpp"
#include "core/gpu_driver.hpp"
#include "tercet/error.hpp"

namespace tercet {

/// Dispatches are batched into jobs, which take turns in a ring of slots. A slot holds what its job
/// needs until it has finished, so the ring bounds how far the host runs ahead of the GPU.
inline constexpr std::size_t kJobSlots = 8;
inline constexpr std::size_t kDispatchesPerJob = 64;
inline constexpr std::size_t kGpuParameterBytes = kMaxGpuParameters * sizeof(std::uint32_t);

/// The base of the programs of a JobDriver.
struct JobProgram : GpuProgram {
  std::uint32_t binding_count = 0;
};

/// A GpuDriver that leaves only the calls of its API to the derived class. Once a job has failed,
/// buffers hold unknown data, so every later call throws.
class JobDriver : public GpuDriver {
 public:
  const DeviceInfo& info() const final { return info_; }
  const GpuLimits& limits() const final { return limits_; }

  BufferPtr allocate(std::size_t bytes) final;
  void write(std::span<const std::byte> from, const BufferPtr& to, std::size_t offset) final;
  void read(const BufferPtr& from, std::size_t offset, std::span<std::byte> to) final;
  std::shared_ptr<GpuProgram> compile(const GpuProgramSource& source) final;
  void dispatch(const GpuDispatch& dispatch) final;
  void submit() final;
  void finish() final;

  /// Waits for the submitted jobs of every driver, so that none runs while the process exits.
  static void drain_all() noexcept;

 protected:
  JobDriver(DeviceInfo info, const GpuLimits& limits);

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

  [[noreturn]] void fail_to_compile(const GpuProgramSource& source, std::string_view log) const;

 private:
  virtual std::unique_ptr<GpuMemory> create_memory(std::size_t bytes) = 0;
  virtual std::shared_ptr<JobProgram> create_program(const GpuProgramSource& source) = 0;
  virtual void upload(std::span<const std::byte> from, GpuMemory& to, std::size_t offset) = 0;
  virtual void download(GpuMemory& from, std::size_t offset, std::span<std::byte> to) = 0;

  /// The slot's previous job has finished.
  virtual void begin_job(std::size_t slot) = 0;
  /// Adds the job's dispatch number `position`, which is less than kDispatchesPerJob.
  virtual void record(std::size_t slot, std::size_t position, const GpuDispatch& dispatch) = 0;
  virtual void submit_job(std::size_t slot) = 0;
  virtual bool has_finished(std::size_t slot) = 0;
  virtual void wait_until_finished(std::size_t slot) = 0;
  /// Waits for everything that reached the GPU, even after a failure.
  virtual void drain() noexcept = 0;

  std::unique_lock<std::mutex> enter();
  template <class Action>
  void remembering_failure(const Action& action);
  std::unique_ptr<GpuMemory> reuse_memory(std::size_t capacity);
  std::unique_ptr<GpuMemory> new_memory(std::size_t capacity);
  void wait_for_job(JobNumber job);
  void retire_finished_jobs();
  void retire_oldest_job();

  DeviceInfo info_;
  GpuLimits limits_;
  std::shared_ptr<BufferPool> pool_ = std::make_shared<BufferPool>();
  /// The program of each dispatch of each slot's job.
  std::array<std::vector<std::shared_ptr<GpuProgram>>, kJobSlots> programs_;
  JobNumber submitted_ = 0;
  JobNumber finished_ = 0;
  bool job_is_open_ = false;
  std::optional<Error> failure_;
  std::mutex mutex_;  // Calls never overlap each other, but process exit may overlap one.
};

}  // namespace tercet
