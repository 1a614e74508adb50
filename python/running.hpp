// Running a session from Python.
#pragma once

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <ctime>

#include "python/bindings.hpp"

namespace tercet::python {

/// Right to a few milliseconds, and much quicker to read than std::chrono's clocks.
inline std::chrono::nanoseconds coarse_time() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

/// Another thread sets it to end the runs that were given it.
struct StopFlag {
  std::atomic<bool> is_set = false;
};

/// Without the GIL, but for a look at pending signals now and then, so that Ctrl-C ends the run.
/// Python handles them on the main thread alone.
template <class Inputs>
std::vector<Tensor> run_interruptibly(const Session& session, const Inputs& inputs,
                                      const StopFlag* stop = nullptr) {
  // Taking the GIL from a busy thread takes 5 ms.
  static constexpr std::chrono::milliseconds kBetweenLooks{100};
  const nb::gil_scoped_release released;
  const InterruptCheck check([stop, next_look = coarse_time() + kBetweenLooks]() mutable {
    if (stop != nullptr && stop->is_set)
      throw Error(ErrorCode::InvalidArgument, "the run was stopped");
    if (coarse_time() < next_look) return;
    if (gettid() == getpid()) {
      const nb::gil_scoped_acquire held;
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    }
    next_look = coarse_time() + kBetweenLooks;
  });
  return session.run(inputs);
}

}  // namespace tercet::python
