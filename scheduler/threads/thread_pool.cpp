#include "scheduler/threads/thread_pool.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "core/base/forks.hpp"
#include "core/trace/recorder.hpp"
#include "scheduler/threads/cores.hpp"
#include "scheduler/threads/own_threads.hpp"

namespace tercet {
namespace {

// Enough that a slow or late thread leaves little for the others to wait for.
constexpr std::int64_t kChunksPerThread = 8;
constexpr int kMostShares = 16;
// Waking a sleeping thread takes about as long as this, and a model's next kernel comes sooner.
constexpr std::chrono::microseconds kSpinTime{100};

std::span<std::byte> thread_scratch(std::size_t bytes) {
  if (bytes == 0) return {};
  thread_local BufferPtr scratch;
  if (!scratch || scratch->size() < bytes) scratch = allocate_host(bytes);
  return {scratch->host_data(), bytes};
}

// The flag is the thread's own, and costs the kernel nothing. An application's earlier one is kept.
void run_window(const DeviceKernel& kernel, const Bindings& bindings, Window window,
                std::span<std::byte> scratch) {
  if (bindings.overflow == nullptr) return kernel.run(bindings, window, scratch);
  std::fexcept_t before{};
  const bool was_set = std::fetestexcept(FE_OVERFLOW) != 0;
  if (was_set) {
    std::fegetexceptflag(&before, FE_OVERFLOW);
    std::feclearexcept(FE_OVERFLOW);
  }
  kernel.run(bindings, window, scratch);
  if (std::fetestexcept(FE_OVERFLOW) != 0) *bindings.overflow = true;
  if (was_set) std::fesetexceptflag(&before, FE_OVERFLOW);
}

std::int64_t chunk_size(const KernelTraits& traits, int threads) {
  constexpr std::int64_t kWholeVectors = 64;  // Also keeps threads off each other's cache lines.
  // So few are large, and neighbours share work, such as the transform of a Winograd band.
  if (traits.items <= kChunksPerThread / 2 * threads) return traits.items / threads;
  const std::int64_t chunk = std::max(traits.grain, traits.items / (threads * kChunksPerThread));
  return chunk < 8 * kWholeVectors ? chunk : chunk / kWholeVectors * kWholeVectors;
}

// Each thread starts on a share of the chunks of its own, and then helps with the others'. So it
// keeps to the same part of an image from layer to layer, which is then in its cache.
struct Job {
  struct alignas(kHostAlignment) Share {
    std::atomic<std::int64_t> taken{0};
  };

  const DeviceKernel& kernel;
  const Bindings& bindings;
  int helpers;
  std::int64_t chunk = chunk_size(kernel.traits(), helpers + 1);
  int callers_core = sched_getcpu();
  trace::LabelPtr label = trace::current_label();
  std::mutex failure_mutex{};
  std::exception_ptr failure{};
  std::int64_t failed_at = 0;
  std::array<Share, kMostShares> shares{};

  void work(int thread, std::span<std::byte> scratch) {
    const std::int64_t items = kernel.traits().items;
    const std::int64_t chunks = (items + chunk - 1) / chunk;
    const int count = std::min(helpers + 1, kMostShares);
    for (int turn = 0; turn < count; ++turn) {
      const int share = (thread + turn) % count;
      const std::int64_t first = chunks * share / count;
      const std::int64_t end = chunks * (share + 1) / count;
      for (std::int64_t next = 0; (next = first + shares[share].taken++) < end;)
        run_chunk({next * chunk, std::min((next + 1) * chunk, items)}, scratch);
    }
  }

  void help(int thread) {
    try {
      const trace::Span span(trace::Category::Piece, label);
      work(thread, thread_scratch(kernel.traits().scratch_bytes));
    } catch (const std::exception&) {
      return;  // No memory for scratch. No chunk was taken, so the others do them all.
    }
  }

  void run_chunk(Window window, std::span<std::byte> scratch) {
    try {
      run_window(kernel, bindings, window, scratch);
    } catch (...) {
      note_failure(window.begin);
    }
  }

  // The earliest chunk's error is kept, so that the message does not depend on the threads.
  void note_failure(std::int64_t begin) {
    const std::scoped_lock lock(failure_mutex);
    if (failure && failed_at < begin) return;
    failure = std::current_exception();
    failed_at = begin;
  }
};

// Left alone, Linux often wakes a worker on a little core. The caller counts as one thread.
std::span<const int> cores_for(int worker) {
  const Cores& cores = usable_cores();
  return worker + 1 < std::ssize(cores.big) ? cores.big : cores.all;
}

// Until `is_over`, but no longer than sleeping would take.
template <class Condition>
void spin_briefly(const Condition& is_over) {
  if (is_over()) return;
  const auto give_up = std::chrono::steady_clock::now() + kSpinTime;
  while (!is_over() && std::chrono::steady_clock::now() < give_up) std::this_thread::yield();
}

// A forked child has none of the workers, and so has a pool of its own.
class ThreadPool {
 public:
  bool try_run(Job& job, std::span<std::byte> scratch) {
    const std::unique_lock lock(owner_, std::try_to_lock);
    if (!lock) return false;
    grow_to(job.helpers);
    job_ = &job;
    ++generation_;
    generation_.notify_all();
    job.work(0, scratch);
    job_ = nullptr;
    // A real-time caller's yield would not let a worker on its own core finish.
    spin_briefly([this] { return visitors_ == 0; });
    for (int left = visitors_; left != 0; left = visitors_) visitors_.wait(left);
    if (job.failure) std::rethrow_exception(job.failure);
    return true;
  }

 private:
  void grow_to(int workers) {
    try {
      for (; workers_ < workers; ++workers_) {
        const auto work = [this, worker = workers_, seen = generation_.load()] {
          serve(worker, seen);
        };
        pthread_detach(start_own_thread("tercet worker", cores_for(workers_), work));
      }
    } catch (const std::system_error&) {
      return;  // The system allows no more threads; those that there are do the work.
    }
  }

  void serve(int worker, std::uint32_t seen) {
    while (true) {
      spin_briefly([&] { return generation_ != seen; });
      generation_.wait(seen);
      seen = generation_;
      ++visitors_;
      if (Job* job = job_; job != nullptr && worker < job->helpers) help(worker, *job);
      if (--visitors_ == 0) visitors_.notify_one();
    }
  }

  static void help(int worker, Job& job) {
    // Linux may wake a worker on its waker's core, and leave the two to take turns there.
    if (job.helpers < std::ssize(cores_for(worker)) && sched_getcpu() == job.callers_core)
      leave_core(job.callers_core);
    job.help(worker + 1);
  }

  std::mutex owner_;
  int workers_ = 0;
  std::atomic<Job*> job_{nullptr};
  std::atomic<std::uint32_t> generation_{0};
  std::atomic<int> visitors_{0};  // Workers that may hold a pointer to the job.
};

thread_local const BorrowedThreads::ForEach* borrowed_threads = nullptr;

void run_on_borrowed_threads(Job& job, std::span<std::byte> scratch) {
  (*borrowed_threads)(job.helpers + 1, [&job](int thread) { job.help(thread); });
  job.work(0, scratch);  // In case none of them had memory.
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace

BorrowedThreads::BorrowedThreads(ForEach for_each)
    : for_each_(std::move(for_each)), outer_(std::exchange(borrowed_threads, &for_each_)) {}

BorrowedThreads::~BorrowedThreads() { borrowed_threads = outer_; }

void run_kernel(const DeviceKernel& kernel, const Bindings& bindings, int threads) {
  const KernelTraits& traits = kernel.traits();
  const std::span<std::byte> scratch = thread_scratch(traits.scratch_bytes);
  if (traits.is_parallelisable) {
    threads = static_cast<int>(std::min<std::int64_t>(threads, traits.items / traits.grain));
    if (threads > 1) {
      Job job{kernel, bindings, threads - 1};
      if (borrowed_threads != nullptr) return run_on_borrowed_threads(job, scratch);
      if (process_local<ThreadPool>().try_run(job, scratch)) return;
    }
  }
  run_window(kernel, bindings, kernel.window(), scratch);
}

}  // namespace tercet
