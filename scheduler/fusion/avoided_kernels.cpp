#include "scheduler/fusion/avoided_kernels.hpp"

#include <algorithm>

#include "core/base/fail.hpp"
#include "scheduler/prepared_operator.hpp"

namespace tercet {

AvoidedKernels::AvoidedKernels(const std::vector<std::string>& names) {
  kernels_.reserve(names.size());
  for (const std::string& name : names)
    kernels_.push_back(in_context([] { return "avoid"; }, [&] { return steps_named(name); }));
}

Status AvoidedKernels::permit(const Backend& device, const KernelSpec& spec) const {
  if (kernels_.empty() || device.is_host()) return {};
  const KernelSteps steps = steps_of(spec);
  for (const KernelSteps& avoided : kernels_) {
    if (!std::ranges::includes(steps, avoided)) continue;
    return {ErrorCode::Unsupported,
            fmt::format("{} is on the list of kernels to avoid", name_of(avoided))};
  }
  return {};
}

Status AvoidedKernels::support(const Backend& device, std::span<const View> inputs,
                               const View& output, const Launches& launches) const {
  for (const Launch& launch : launches) {
    if (Status status = permit(device, launch.spec); !status) return status;
  }
  return device_support(device, inputs, output, launches);
}

}  // namespace tercet
