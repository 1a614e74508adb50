// How a session compiles and runs its graph.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "scheduler/placement/placement.hpp"
#include "tercet/session.hpp"

namespace tercet {

/// Where a session runs. For a CPU session both are the same.
struct Targets {
  BackendPtr device;
  BackendPtr cpu;

  const BackendPtr& on(Side side) const { return side == kHost ? cpu : device; }
};

struct RunSettings {
  Targets targets;
  PlacementPolicy placement{};
  bool strict = false;
  bool zero_copy = false;
  Precision precision = Precision::AsWritten;
  bool winograd = true;
  std::uint64_t seed = 0;
  std::vector<std::string> warnings{};  ///< From choosing the device.
  /// If set, it is given each stage that is compiled, as text.
  std::function<void(const std::string&)> print_stage{};

  bool verifies() const { return placement.is_verified && !targets.device->is_host(); }
  bool shares_caches() const { return !verifies() && !zero_copy; }
};

}  // namespace tercet
