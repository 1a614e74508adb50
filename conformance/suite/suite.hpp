// Running the case list on a device, in worker processes. See Worker for what that asks of the
// caller.
#pragma once

#include <chrono>
#include <functional>
#include <span>

#include "conformance/case.hpp"
#include "conformance/suite/report.hpp"

namespace tercet::conformance {

struct SuiteOptions {
  bool is_full = false;
  std::uint64_t seed = 0;  ///< Of the quick level's sample. No case's values depend on it.
  int repeats = 1;
  std::chrono::milliseconds timeout = std::chrono::minutes(2);  ///< For each run of a case.
};

struct SuiteObserver {
  std::function<void(const DeviceInfo&)> opened = [](const DeviceInfo&) {};
  /// After each case. The result is null for one that the quick level left out.
  std::function<void(const CaseResult*)> advanced = [](const CaseResult*) {};
};

/// devices(), without loading a driver into this process.
std::vector<DeviceInfo> list_devices_apart(std::chrono::milliseconds timeout);

/// `open` is called in each worker. A crash, a hang or an error of the library fails its case, and
/// a new worker takes the next. Throws if the device cannot be opened at the start.
DeviceReport run_suite(std::span<const Case> cases, const std::function<Device()>& open,
                       const SuiteOptions& options, const SuiteObserver& observer = {});

}  // namespace tercet::conformance
