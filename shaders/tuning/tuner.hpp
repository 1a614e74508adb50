// Choosing a kernel's shape: from a tuning file, or by timing a few on the device.
#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "shaders/families.hpp"
#include "shaders/tuning/tuning_file.hpp"

namespace tercet::shaders {

/// What a tuner needs of its back end, for one kernel.
struct Workshop {
  /// Nothing if the device cannot run that shape.
  std::optional<Routine> try_to_build(const KernelShape& shape) const;

  Backend& backend;
  std::function<PassPlan(const KernelShape&)> plan;
  std::function<Routine(PassPlan)> build;
};

/// Safe to use from several threads.
class Tuner {
 public:
  /// Throws if the file cannot be read. With `tunes`, a missing one is made.
  Tuner(const std::filesystem::path& file, bool tunes, DeviceInfo device);

  /// `usual` is the plan of `spec` in the default shape.
  KernelShape shape_for(const KernelSpec& spec, const PassPlan& usual, const Workshop& workshop);

  /// Fills in the counters that concern tuning.
  void count(DeviceCounters& counters) const;

 private:
  const std::filesystem::path file_;
  const bool tunes_;
  const DeviceInfo device_;

  mutable std::mutex mutex_;  // Guards all below, and keeps two kernels from being timed at once.
  Winners winners_;
  std::int64_t tuned_ = 0;
  std::int64_t hits_ = 0;
};

}  // namespace tercet::shaders
