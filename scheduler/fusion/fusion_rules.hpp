// Which fused kernels a session may use.
#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "core/backend.hpp"
#include "scheduler/fusion/avoided_kernels.hpp"

namespace tercet {

/// Indexes what there is one of in each memory.
enum Side : std::uint8_t { kHost, kGpu };

/// Where the user wants some of the graph's nodes. A pinned node is neither fused nor merged.
using Pins = std::map<int, Side>;

struct FusionRules {
  const Backend& device;
  const Backend& cpu;
  bool is_placed_by_cost = false;  ///< Fusing must then not take the choice of device away.
  Pins pins{};
  AvoidedKernels avoided{};
  FastMath fast_math{};
  std::set<int> wide_nodes{};  ///< They have overflowed float16, and get no half arithmetic.

  /// `only_on_cpu` says whether the device can run none of the parts by itself.
  template <class Predicate>
  bool allow(const KernelSpec& fused, const Predicate& only_on_cpu) const {
    if (avoided.permit(device, fused) && device.supports(fused))
      return !is_placed_by_cost || cpu.supports(fused).ok();
    return !device.is_host() && cpu.supports(fused) && only_on_cpu();
  }
};

}  // namespace tercet
