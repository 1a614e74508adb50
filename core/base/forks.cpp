#include "core/base/forks.hpp"

#include <pthread.h>

#include <atomic>

#include "core/base/fail.hpp"

namespace tercet {
namespace {

constinit std::atomic<int> forks_so_far{0};
constexpr int kNotLoaded = -1;
constinit std::atomic<int> depth_of_gpu_drivers{kNotLoaded};
constinit std::mutex held_across_fork;

// Before other static objects, since an application's may open a device or fork.
[[gnu::constructor(101)]] void watch_for_forks() {
  pthread_atfork([] { held_across_fork.lock(); }, [] { held_across_fork.unlock(); },
                 [] {
                   ++forks_so_far;
                   held_across_fork.unlock();
                 });
}

}  // namespace

int fork_depth() noexcept { return forks_so_far.load(std::memory_order_relaxed); }

void fail_after_fork(std::string_view device) {
  fail(ErrorCode::DeviceFailure,
       "{}: a GPU driver was loaded before fork(), and does not survive that; use the GPU only in "
       "the child, or start that afresh, as with multiprocessing's \"spawn\"",
       device);
}

bool can_use_gpu_drivers() noexcept {
  const int depth = depth_of_gpu_drivers;
  return depth == kNotLoaded || depth == fork_depth();
}

void claim_gpu_drivers(std::string_view api) {
  if (!can_use_gpu_drivers()) fail_after_fork(api);
  depth_of_gpu_drivers = fork_depth();
}

std::mutex& fork_safe_mutex() noexcept { return held_across_fork; }

}  // namespace tercet
