// The fastest that this machine copies and multiplies, for harness/limits.py. Each thread works
// alone for the whole time, so nothing is lost to handing out work.
#include <sched.h>

#include <cstring>
#include <latch>
#include <numeric>
#include <thread>
#include <vector>

#include "timing.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "machine_limits.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tercet::benchmarks::HWY_NAMESPACE {

// Twelve chains cover the latency of four multipliers, and fit AVX2's registers.
float multiply_adds(std::int64_t count, float factor) {
  namespace hn = hwy::HWY_NAMESPACE;
  constexpr hn::CappedTag<float, 16> kTag;
  constexpr int kChains = HWY_ARCH_ARM ? 24 : 12;
  const auto x = hn::Set(kTag, factor);
  hn::Vec<decltype(kTag)> sums[kChains];
#pragma GCC unroll 24
  for (int i = 0; i < kChains; ++i) sums[i] = hn::Set(kTag, static_cast<float>(i));
  for (; count > 0; count -= kChains * hn::MaxLanes(kTag)) {
#pragma GCC unroll 24
    for (auto& sum : sums) sum = hn::MulAdd(x, x, sum);
  }
#pragma GCC unroll 24
  for (int i = 1; i < kChains; ++i) sums[0] = hn::Add(sums[0], sums[i]);
  return hn::GetLane(sums[0]);
}

}  // namespace tercet::benchmarks::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::benchmarks {
namespace {

HWY_EXPORT(multiply_adds);

// Left alone, two new threads often share a core for their first milliseconds.
void move_to_core(int number) {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  number %= CPU_COUNT(&allowed);
  int core = 0;
  while (!CPU_ISSET(core, &allowed) || number-- > 0) ++core;
  CPU_ZERO(&allowed);
  CPU_SET(core, &allowed);
  sched_setaffinity(0, sizeof allowed, &allowed);
}

// The mean of the threads' own times, which leaves out starting them.
double seconds_on(int threads, const std::function<void(int)>& work) {
  if (threads == 1) return seconds_for([&] { work(0); });
  std::vector<double> times(threads);
  std::vector<std::jthread> workers(threads);
  std::latch ready(threads);
  for (int thread = 0; thread < threads; ++thread) {
    workers[thread] = std::jthread([&, thread] {
      move_to_core(thread);
      ready.arrive_and_wait();
      times[thread] = seconds_for([&] { work(thread); });
    });
  }
  workers.clear();
  return std::accumulate(times.begin(), times.end(), 0.0) / threads;
}

}  // namespace

extern "C" double seconds_to_copy(char* to, const char* from, std::int64_t bytes, int repeats,
                                  int threads) {
  const std::int64_t share = bytes / threads;
  void* (*volatile const copy)(void*, const void*, std::size_t) = std::memcpy;  // Not elided.
  return seconds_on(threads,
                    [&](int thread) {
                      for (int i = 0; i < repeats; ++i)
                        copy(to + thread * share, from + thread * share, share);
                    }) /
         repeats;
}

extern "C" double seconds_to_multiply_add(std::int64_t count, int threads) {
  return seconds_on(threads, [&](int /*thread*/) {
    [[maybe_unused]] volatile const float result =
        HWY_DYNAMIC_DISPATCH(multiply_adds)(count / threads, 0.5F);
  });
}

}  // namespace tercet::benchmarks
#endif
