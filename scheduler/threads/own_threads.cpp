#include "scheduler/threads/own_threads.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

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

}  // namespace

std::vector<int> cores_at_load() {
  std::vector<int> cores;
  for (int id = 0; id < CPU_SETSIZE; ++id) {
    if (CPU_ISSET(id, &at_load.cores)) cores.push_back(id);
  }
  return cores;
}

std::thread start_own_thread(const char* name, std::span<const int> cores,
                             std::function<void()> work) {
  std::thread thread([name, work = std::move(work)] {
    pthread_setname_np(pthread_self(), name);
    setpriority(PRIO_PROCESS, gettid(), at_load.niceness);
    work();
  });
  // From here, since behind a real-time creator on its core the thread might never get to do it.
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const int id : cores) CPU_SET(id, &set);
  pthread_setaffinity_np(thread.native_handle(), sizeof set, &set);
  pthread_setschedparam(thread.native_handle(), at_load.policy, &at_load.priority);
  return thread;
}

}  // namespace tercet
