#include "core/trace/recorder.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "core/base/fail.hpp"
#include "core/base/whole_file.hpp"
#include "core/trace/control.hpp"
#include "tercet/trace.hpp"

namespace tercet::trace {

std::atomic<bool> switched_on{false};

namespace {

struct Recorder {
  std::mutex mutex;
  Recording recording;

  std::mutex collectors_mutex;  // Taken before a back end's own lock, and that before `mutex`.
  std::vector<const std::function<void()>*> collectors;

  std::filesystem::path exit_path;                 // From TERCET_TRACE.
  std::filesystem::file_time_type exit_file_time;  // When the process began.
};

// Never destroyed, since buffers are freed and kernels may run during exit.
Recorder& recorder() {
  static Recorder* instance = [] {
    // A forked child may find the locks held, and must not overwrite its parent's file.
    pthread_atfork(nullptr, nullptr, [] {
      switched_on = false;
      instance = new Recorder();
    });
    return new Recorder();
  }();
  return *instance;
}

std::array<std::atomic<std::int64_t>, 2> bytes_in_use{};
thread_local const LabelPtr* innermost_label = nullptr;

std::atomic<std::int64_t>& in_use(Memory memory) {
  return bytes_in_use[static_cast<std::size_t>(memory)];
}

void sample_memory() {
  const std::scoped_lock lock(recorder().mutex);
  recorder().recording.add({now(), in_use(Memory::Host), in_use(Memory::Gpu)});
}

void count_memory(Memory memory, std::int64_t change) {
  in_use(memory).fetch_add(change, std::memory_order_relaxed);
  if (is_on()) sample_memory();
}

void collect_submissions() {
  const std::scoped_lock lock(recorder().collectors_mutex);
  for (const auto* collect : recorder().collectors) {
    try {
      (*collect)();
    } catch (const Error&) {
      continue;  // The trace of a lost device is still worth having.
    }
  }
}

void save_at_exit() {
  Recorder& state = recorder();
  if (state.exit_path.empty()) return;
  switched_on = false;
  const std::scoped_lock lock(state.mutex);
  // The Python module and the provider each have a recorder. An idle one leaves the other's file.
  std::error_code absent;
  if (state.recording.tracks().empty() &&
      std::filesystem::last_write_time(state.exit_path, absent) != state.exit_file_time)
    return;
  try {
    save(state.recording, state.exit_path);
  } catch (const std::exception& error) {
    // The one line that the library prints. The application did not ask for this trace, and so has
    // no call that could fail, and whoever did ask must not be left waiting for a file.
    std::fprintf(stderr, "tercet: TERCET_TRACE %s: %s\n", quote(state.exit_path.string()).c_str(),
                 error.what());
  }
}

// It is in this file because the linker leaves out any that an application does not refer to.
[[maybe_unused]] const bool kStartedByEnvironment = [] {
  const char* path = secure_getenv("TERCET_TRACE");
  if (path == nullptr || *path == '\0') return false;
  std::error_code ignored;
  recorder().exit_path = std::filesystem::absolute(path, ignored);  // It may change its folder.
  recorder().exit_file_time = std::filesystem::last_write_time(recorder().exit_path, ignored);
  start(TraceOptions().max_bytes);
  return std::atexit(save_at_exit) == 0;
}();

}  // namespace

Nanoseconds now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

const Track& Track::of_this_thread() {
  thread_local Track track;
  if (track.id == 0) {
    track.id = static_cast<int>(syscall(SYS_gettid));
    pthread_getname_np(pthread_self(), track.name.data(), track.name.size());
  }
  return track;
}

Track Track::of_queue(std::string_view name) {
  static std::atomic<int> next_id{1 << 22};  // Above every thread's, on Linux.
  Track track{next_id++};
  name.copy(track.name.data(), track.name.size() - 1);
  return track;
}

void Span::begin(Category category, std::string_view name, std::string_view device,
                 std::size_t bytes) {
  category_ = category;
  label_ = std::make_shared<const Label>(
      Label{std::string(name), std::string(device), static_cast<double>(bytes)});
  outer_label_ = innermost_label;
  begin_ = now();
}

void Span::begin(Category category, LabelPtr label, double share) {
  category_ = category;
  label_ = std::move(label);
  share_ = share;
  outer_label_ = std::exchange(innermost_label, &label_);
  begin_ = now();
}

void Span::end() noexcept {
  const Slice slice{.category = category_, .begin = begin_, .end = now(), .share = share_};
  innermost_label = outer_label_;
  const Track& track = Track::of_this_thread();
  const std::scoped_lock lock(recorder().mutex);
  recorder().recording.add(slice, label_, track, nullptr);
}

LabelPtr current_label() {
  return is_on() && innermost_label != nullptr ? *innermost_label : nullptr;
}

std::optional<Submission> current_submission() {
  LabelPtr label = current_label();
  if (!label) return std::nullopt;
  return Submission{std::move(label), Track::of_this_thread(), now()};
}

void record_execution(const Submission& submission, const Track& queue, Nanoseconds begin,
                      Nanoseconds end) noexcept {
  const std::scoped_lock lock(recorder().mutex);
  recorder().recording.add({.begin = begin, .end = end, .called = submission.time},
                           submission.label, queue, &submission.thread);
}

Collector::Collector(std::function<void()> collect) : collect_(std::move(collect)) {
  const std::scoped_lock lock(recorder().collectors_mutex);
  recorder().collectors.push_back(&collect_);
  // Exit handlers run last to first, so this one runs while the device's driver is still whole.
  if (!recorder().exit_path.empty()) std::atexit(collect_submissions);
}

Collector::~Collector() {
  const std::scoped_lock lock(recorder().collectors_mutex);
  std::erase(recorder().collectors, &collect_);
}

MemoryCharge::MemoryCharge(Memory memory, std::size_t bytes) noexcept
    : memory_(memory), bytes_(static_cast<std::int64_t>(bytes)) {
  count_memory(memory_, bytes_);
}

MemoryCharge::~MemoryCharge() { count_memory(memory_, -bytes_); }

void start(std::size_t max_bytes) {
  {
    const std::scoped_lock lock(recorder().mutex);
    recorder().recording = Recording(now(), max_bytes);
  }
  switched_on = true;
  sample_memory();
}

void stop() {
  switched_on = false;
  collect_submissions();
}

Recording snapshot() {
  collect_submissions();
  const std::scoped_lock lock(recorder().mutex);
  return recorder().recording;
}

void save(const Recording& recording, const std::filesystem::path& path) {
  FileDraft(path, [&](std::ostream& stream) { write_json(recording, stream); }).commit();
}

const std::filesystem::path& path_at_exit() { return recorder().exit_path; }
void cancel_save_at_exit() { recorder().exit_path.clear(); }

}  // namespace tercet::trace
