#include "scheduler/threads/own_threads.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <future>
#include <memory>
#include <system_error>
#include <tuple>
#include <utility>

namespace tercet {
namespace {

struct Scheduling {
  cpu_set_t cores;
  int policy;
  sched_param priority;
  int niceness;
};

constinit Scheduling at_load{};

// Before other static objects, since an application's may run a kernel.
[[gnu::constructor(101)]] void note_scheduling_at_load() {
  const pid_t main_thread = getpid();
  if (sched_getaffinity(main_thread, sizeof at_load.cores, &at_load.cores) != 0)
    CPU_SET(0, &at_load.cores);
  at_load.policy = sched_getscheduler(main_thread);
  sched_getparam(main_thread, &at_load.priority);
  at_load.niceness = getpriority(PRIO_PROCESS, main_thread);
}

// In a forked child, glibc hands the stacks of the parent's threads to new ones, and with them
// their handles. Mesa joins its threads at exit, and would then wait for one of ours for good. A
// stack that is too small is never reused, so ours are a little larger than the default.
pthread_t start_on_fresh_stack(std::function<void()> work) {
  using Work = std::function<void()>;
  constexpr std::size_t kExtraStackBytes = std::size_t{64} << 10;
  auto owned = std::make_unique<Work>(std::move(work));
  const auto run = [](void* given) noexcept -> void* {
    (*std::unique_ptr<Work>(static_cast<Work*>(given)))();
    return nullptr;
  };
  pthread_attr_t attributes;
  std::size_t stack_bytes = 0;
  pthread_attr_init(&attributes);
  pthread_attr_getstacksize(&attributes, &stack_bytes);
  pthread_attr_setstacksize(&attributes, stack_bytes + kExtraStackBytes);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, run, owned.get());
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category());
  std::ignore = owned.release();
  return thread;
}

}  // namespace

std::vector<int> cores_at_load() {
  std::vector<int> cores;
  for (int id = 0; id < CPU_SETSIZE; ++id) {
    if (CPU_ISSET(id, &at_load.cores)) cores.push_back(id);
  }
  return cores;
}

pthread_t start_own_thread(const char* name, std::span<const int> cores,
                           std::function<void()> work) {
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const int id : cores) CPU_SET(id, &set);
  const auto is_set_up = std::make_shared<std::promise<void>>();
  const std::future<void> set_up = is_set_up->get_future();
  const pthread_t thread = start_on_fresh_stack([name, set, is_set_up, work = std::move(work)] {
    pthread_setname_np(pthread_self(), name);
    sched_setaffinity(0, sizeof set, &set);
    pthread_setschedparam(pthread_self(), at_load.policy, &at_load.priority);
    setpriority(PRIO_PROCESS, gettid(), at_load.niceness);
    is_set_up->set_value();
    work();
  });
  // Behind a real-time creator on its core, the thread might otherwise never get to move.
  set_up.wait();
  return thread;
}

void leave_core(int core) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0)
    sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace tercet
