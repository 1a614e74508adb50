// Putting a GPU's timestamps on the host's clock, with no extension of either API.
#pragma once

#include <algorithm>
#include <chrono>

#include "shaders/driver/gpu_driver.hpp"

namespace tercet {

/// Of one dispatch, on a clock of the device that has any origin.
struct Timestamps {
  std::chrono::nanoseconds first_seen;  ///< The earliest that the device gives after submission.
  std::chrono::nanoseconds begin;
  std::chrono::nanoseconds end;
};

/// A dispatch reaches the device after the host submits it, and ends before the host finds it
/// finished. So each one bounds the offset between the clocks from both sides, and the estimate
/// moves only as far as it must. It settles within the shortest delay of a submission, and follows
/// a clock that drifts, wraps or restarts.
class DeviceClock {
 public:
  using HostTime = std::chrono::steady_clock::time_point;

  /// The times lie from `submitted` to `found_finished`, and after those of the previous call.
  GpuTimes on_host(const Timestamps& stamps, HostTime submitted, HostTime found_finished) {
    origin_ = std::max(origin_, submitted - stamps.first_seen);
    origin_ = std::min(origin_, found_finished - stamps.end);
    const HostTime begin = std::max({origin_ + stamps.begin, submitted, previous_end_});
    previous_end_ = std::max(origin_ + stamps.end, begin);
    return {begin, previous_end_};
  }

 private:
  HostTime origin_ = HostTime::min();  // When the device's clock read 0.
  HostTime previous_end_;
};

}  // namespace tercet
