#include "shaders/driver/job_driver.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <utility>

#include "core/base/disk_cache.hpp"
#include "core/base/fail.hpp"
#include "core/base/forks.hpp"
#include "core/trace/recorder.hpp"
#include "shaders/driver/checks.hpp"
#include "shaders/driver/handle.hpp"

namespace tercet {
namespace {

/// Allocation waits for the GPU while queued work holds more released memory than this.
constexpr std::size_t kMaxBusyBytes = std::size_t{256} << 20;

/// Of this process alone, since a forked child must not wait for its parent's jobs.
struct RunningDrivers {
  std::mutex mutex;
  std::set<JobDriver*> drivers;
};

/// Exit destroys the main thread's locals before any static. An exit handler is too late for a
/// driver that compiles as it runs, like PoCL: the statics that it makes then are destroyed first.
struct DrainWhenThreadEnds {
  ~DrainWhenThreadEnds() { JobDriver::drain_all(); }
};
thread_local const DrainWhenThreadEnds drain_when_thread_ends;
[[maybe_unused]] const void* const volatile made_on_main_thread = &drain_when_thread_ends;

/// The first line that reports an error, or else the first line.
std::string_view first_error(std::string_view log) {
  std::size_t at = std::min(log.find("error"), log.find("ERROR"));
  if (at == std::string_view::npos) at = 0;
  const std::size_t previous_end = log.substr(0, at).rfind('\n');
  if (previous_end != std::string_view::npos) log.remove_prefix(previous_end + 1);
  return log.substr(0, log.find('\n'));
}

}  // namespace

ParameterBlock parameter_block(const GpuDispatch& dispatch) {
  ParameterBlock block{};
  std::ranges::copy(dispatch.parameters, block.begin());
  block[kMaxGpuParameters] = dispatch.ticket;
  return block;
}

void fail_to_compile(const DeviceInfo& device, const GpuProgramSource& source,
                     std::string_view log) {
  fail(ErrorCode::DeviceFailure, "{}: cannot compile {}: {}", device.name, source.name,
       first_error(log));
}

JobDriver::JobDriver(DeviceInfo info, const GpuLimits& limits, std::string compiler)
    : info_(std::move(info)), limits_(limits), compiler_(std::move(compiler)) {
  info_.fast_paths = names_of(limits_.capabilities);
  limits_.max_buffer_bytes -= limits_.max_buffer_bytes % kGpuBufferPadding;
  limits_.max_binding_bytes = std::min(limits_.max_binding_bytes, limits_.max_buffer_bytes);
  limits_.max_binding_bytes -= limits_.max_binding_bytes % limits_.binding_alignment;
}

void JobDriver::start() {
  auto& running = process_local<RunningDrivers>();
  const std::lock_guard lock(running.mutex);
  running.drivers.insert(this);
  // Exit handlers run last to first, so this one precedes those of the library just loaded.
  std::atexit([] {
    drain_all();
    note_process_exit();
  });
}

void JobDriver::stop() noexcept {
  auto& running = process_local<RunningDrivers>();
  {
    const std::lock_guard lock(running.mutex);
    running.drivers.erase(this);
  }
  if (!process_is_exiting()) settle();
  pool_->close();
}

void JobDriver::drain_all() noexcept {
  if (process_is_exiting()) return;
  auto& running = process_local<RunningDrivers>();
  const std::lock_guard lock(running.mutex);
  for (JobDriver* driver : running.drivers) {
    // If a call is in progress, it may be the one that is exiting.
    if (const std::unique_lock idle{driver->mutex_, std::try_to_lock}) driver->settle();
  }
}

void JobDriver::settle() noexcept {
  try {
    // Work that was never submitted matters only to a trace, or to the application's buffers.
    const bool is_timed = std::ranges::any_of(slots_, &Slot::is_timed);
    if (!failure_ && (is_timed || !adopted_.empty())) wait_for_all();
  } catch (const std::exception& error) {
    failure_.emplace(ErrorCode::DeviceFailure, error.what());
  }
  // At exit, a call may find a driver's own thread-local state gone, as it does Oclgrind's.
  if (failure_ || finished_ < submitted_) drain();
}

std::unique_lock<std::mutex> JobDriver::enter() {
  std::unique_lock lock(mutex_);
  if (failure_) {
    fail(ErrorCode::DeviceFailure, "{} is unusable after an earlier failure: {}", info_.name,
         failure_->what());
  }
  return lock;
}

template <class Action>
void JobDriver::remembering_failure(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    failure_ = error;
    throw;
  }
}

BufferPtr JobDriver::allocate(std::size_t bytes) {
  const auto lock = enter();
  if (bytes > limits_.max_buffer_bytes) {
    fail(ErrorCode::OutOfMemory, "{}: cannot allocate {} bytes; its largest buffer is {} bytes",
         info_.name, bytes, limits_.max_buffer_bytes);
  }
  check_allocation(bytes, limits_, info_.name);
  const std::size_t capacity =
      std::min<std::uint64_t>(BufferPool::capacity_for(bytes), limits_.max_buffer_bytes);
  std::unique_ptr<GpuMemory> memory = reuse_memory(capacity);
  if (!memory) memory = new_memory(capacity);
  memory->capacity = capacity;
  return pool_->make_buffer(std::move(memory), bytes);
}

BufferPtr JobDriver::adopt(const CallersBuffer& buffer) {
  const auto lock = enter();
  const std::size_t bytes = buffer.bytes - buffer.bytes % kGpuBufferPadding;
  std::erase_if(adopted_, [](const auto& entry) { return entry.second.expired(); });
  // Tensors are known to overlap only if they have one Buffer.
  if (BufferPtr known = adopted_[buffer.handle].lock()) {
    if (known->size() == bytes) return known;
    reject("the buffer is said to have {} bytes, but another tensor has it with {}", buffer.bytes,
           known->size());
  }
  std::unique_ptr<GpuMemory> memory = adopt_memory(buffer);
  if (!memory) return nullptr;
  memory->is_callers = true;
  BufferPtr adopted = pool_->make_buffer(std::move(memory), bytes);
  adopted_[buffer.handle] = adopted;
  return adopted;
}

std::unique_ptr<GpuMemory> JobDriver::reuse_memory(std::size_t capacity) {
  if (auto memory = pool_->take(capacity)) return memory;
  if (pool_->busy_bytes() == 0) return nullptr;
  retire_finished_jobs();
  while (pool_->busy_bytes() > kMaxBusyBytes) wait_for_job(finished_ + 1);
  return pool_->take(capacity);
}

std::unique_ptr<GpuMemory> JobDriver::new_memory(std::size_t capacity) {
  try {
    return create_memory(capacity);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::OutOfMemory) throw;
  }
  wait_for_all();
  pool_->free_idle();
  return create_memory(capacity);
}

void JobDriver::write(std::span<const std::byte> from, const BufferPtr& to, std::size_t offset) {
  const auto lock = enter();
  GpuMemory& memory = memory_of(to);
  check_range(*to, offset, from.size(), info_.name);
  upload(from, memory, offset);
}

void JobDriver::read(const BufferPtr& from, std::size_t offset, std::span<std::byte> to) {
  const auto lock = enter();
  GpuMemory& memory = memory_of(from);
  check_range(*from, offset, to.size(), info_.name);
  download(memory, offset, to);
}

std::shared_ptr<GpuProgram> JobDriver::compile(const GpuProgramSource& source) {
  const auto lock = enter();
  check_program(source, limits_, info_.name);
  const std::string key = fmt::format("{}\n{}", compiler_, source.text);
  std::shared_ptr<JobProgram> program = cached_program(source, key);
  if (!program) {
    CompiledProgram compiled = create_program(source, cache_is_writable());
    if (!compiled.binary.empty()) store_cached(key, compiled.binary);
    program = std::move(compiled.program);
  }
  program->binding_count = source.binding_count;
  program->counts_groups = source.counts_groups;
  program->pushed_words = source.uses.pushed_words;
  return program;
}

std::shared_ptr<JobProgram> JobDriver::cached_program(const GpuProgramSource& source,
                                                      std::string_view key) {
  const std::optional<std::string> binary = load_cached(key);
  if (!binary) return nullptr;
  try {
    std::shared_ptr<JobProgram> program = load_program(source, *binary);
    program->is_from_cache = true;
    return program;
  } catch (const Error&) {
    return nullptr;  // A driver may change and keep its version.
  }
}

void JobDriver::check_bindings(const GpuDispatch& dispatch) const {
  const std::uint32_t expected = static_cast<const JobProgram&>(*dispatch.program).binding_count;
  if (dispatch.bindings.size() != expected) {
    fail(ErrorCode::DeviceFailure, "{}: a dispatch has {} bindings, but its program takes {}",
         info_.name, dispatch.bindings.size(), expected);
  }
  for (const GpuBinding& binding : dispatch.bindings) {
    if (binding.is_output && memory_of(binding.buffer).is_read_only) {
      reject("{}: the output's buffer is read-only; kernels must be able to write it", info_.name);
    }
  }
}

void JobDriver::dispatch(const GpuDispatch& dispatch) {
  const auto lock = enter();
  check_dispatch(dispatch, limits_, info_.name);
  check_bindings(dispatch);
  const bool is_stamped = dispatch.timer && has_timestamps();
  // The host can time only a dispatch that has the GPU to itself.
  const bool runs_alone = dispatch.timer && !is_stamped;
  if (runs_alone) wait_for_all();

  const std::size_t slot = open_job();
  for (const GpuBinding& binding : dispatch.bindings) use(memory_of(binding.buffer));
  std::vector<Queued>& queued = slots_[slot].dispatches;
  queued.push_back({dispatch.program, dispatch.timer, is_stamped});
  if (dispatch.timer) slots_[slot].is_timed = true;
  if (static_cast<const JobProgram&>(*dispatch.program).counts_groups)
    slots_[slot].groups_to_count += dispatch.group_count;
  remembering_failure([&] { record(slot, queued.size() - 1, dispatch, is_stamped); });
  if (queued.size() == kDispatchesPerJob) submit_open_job();
  if (runs_alone) wait_for_all();
}

void JobDriver::submit() {
  const auto lock = enter();
  submit_open_job();
}

void JobDriver::finish() {
  const auto lock = enter();
  wait_for_all();
}

std::size_t JobDriver::open_job() {
  const JobNumber job = submitted_ + 1;
  if (!job_is_open_) {
    while (job - finished_ > kJobSlots) retire_oldest_job();
    // An idle ring starts over, so that a repeated run finds its slots ready and allocates nothing.
    if (finished_ == submitted_) first_in_ring_ = job;
    begin_job(slot_of(job));
    job_is_open_ = true;
  }
  return slot_of(job);
}

void JobDriver::submit_open_job() {
  if (!job_is_open_) return;
  const std::size_t slot = slot_of(submitted_ + 1);
  if (slots_[slot].is_timed) slots_[slot].submitted = std::chrono::steady_clock::now();
  remembering_failure([&] { submit_job(slot); });
  ++submitted_;
  ++activity_.submissions;
  job_is_open_ = false;
}

void JobDriver::wait_for_job(JobNumber job) {
  if (job > submitted_) submit_open_job();
  while (finished_ < job) retire_oldest_job();
}

void JobDriver::wait_for_all() {
  submit_open_job();
  wait_for_job(submitted_);
}

void JobDriver::retire_finished_jobs() {
  while (finished_ < submitted_ && has_finished(slot_of(finished_ + 1))) retire_oldest_job();
}

void JobDriver::retire_oldest_job() {
  const std::size_t slot = slot_of(finished_ + 1);
  remembering_failure([&] {
    const trace::Span span(trace::Category::Wait, "wait", info_.name);
    wait_until_finished(slot);
    expect_all_groups(slot);
  });
  if (std::exchange(slots_[slot].is_timed, false)) report_times(slot);
  slots_[slot].dispatches.clear();
  pool_->note_finished(++finished_);
}

void JobDriver::expect_all_groups(std::size_t slot) {
  const std::uint64_t started = std::exchange(slots_[slot].groups_to_count, 0);
  if (started == 0) return;
  const std::uint32_t missing = static_cast<std::uint32_t>(started) - take_finished_groups(slot);
  if (missing == 0) return;
  fail(ErrorCode::DeviceFailure,
       "{}: {} of a job's {} groups did not finish, though the driver reports success; its "
       "watchdog may have ended the job",
       info_.name, missing, started);
}

void JobDriver::report_times(std::size_t slot) {
  const Slot& job = slots_[slot];
  const auto now = std::chrono::steady_clock::now();
  for (std::size_t position = 0; position < job.dispatches.size(); ++position) {
    const Queued& queued = job.dispatches[position];
    if (!queued.timer) continue;
    const auto stamps = queued.is_stamped ? timestamps(slot, position) : std::nullopt;
    queued.timer->ran(stamps ? clock_.on_host(*stamps, job.submitted, now)
                             : GpuTimes{job.submitted, now});
  }
}

}  // namespace tercet
