// One event of the trace from the dispatches of one run of a GPU kernel.
#pragma once

#include <chrono>
#include <cstddef>
#include <utility>

#include "core/trace/recorder.hpp"
#include "shaders/driver/gpu_driver.hpp"

namespace tercet::shaders {

class KernelTimer final : public GpuTimer {
 public:
  KernelTimer(trace::Submission submission, const trace::Track& queue, std::size_t dispatches)
      : submission_(std::move(submission)), queue_(queue), dispatches_(dispatches) {}

  void ran(const GpuTimes& times) override {
    if (finished_++ == 0) begin_ = nanoseconds(times.begin);
    if (finished_ < dispatches_) return;
    trace::record_execution(submission_, queue_, begin_, nanoseconds(times.end));
  }

 private:
  static trace::Nanoseconds nanoseconds(std::chrono::steady_clock::time_point time) {
    return std::chrono::nanoseconds(time.time_since_epoch()).count();
  }

  trace::Submission submission_;
  trace::Track queue_;
  std::size_t dispatches_;
  std::size_t finished_ = 0;
  trace::Nanoseconds begin_ = 0;
};

}  // namespace tercet::shaders
