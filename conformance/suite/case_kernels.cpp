#include "conformance/suite/case_kernels.hpp"

#include <set>

#include "conformance/judge.hpp"
#include "conformance/staging.hpp"
#include "core/kernels/kernel_steps.hpp"
#include "tercet/trace.hpp"

namespace tercet::conformance {

std::vector<std::string> kernels_of(const Case& traced) {
  const std::vector<Array> inputs = traced.make_inputs();
  const StagedCase staged(traced, inputs, Judge(traced.op, inputs).expected().values.info(),
                          Device());
  start_trace();
  staged.run();
  stop_trace();
  std::set<std::string> names;
  for (const KernelProfile& kernel : kernel_profile()) {
    KernelSteps steps = steps_named(kernel.steps);
    // The negation stands for whatever a model has fused there.
    if (traced.is_in_session && steps.size() > 1)
      std::erase_if(steps, [](const std::string& step) { return step.starts_with("neg_"); });
    names.insert(tercet::name_of(steps));
  }
  return {names.begin(), names.end()};
}

}  // namespace tercet::conformance
