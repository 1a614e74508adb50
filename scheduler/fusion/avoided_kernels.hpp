// The kernels that a session keeps off its GPU.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/backend.hpp"
#include "core/kernels/kernel_steps.hpp"
#include "core/operators/definition.hpp"

namespace tercet {

class AvoidedKernels {
 public:
  AvoidedKernels() = default;
  /// As SessionOptions::avoid. Throws for a name that no kernel has.
  explicit AvoidedKernels(const std::vector<std::string>& names);

  /// Unsupported if `spec` has all the steps of one on the list, since fusing keeps a fault.
  Status permit(const Backend& device, const KernelSpec& spec) const;
  /// device_support(), and permit() for each launch.
  Status support(const Backend& device, std::span<const View> inputs, const View& output,
                 const Launches& launches) const;

 private:
  std::vector<KernelSteps> kernels_;
};

}  // namespace tercet
