#include "conformance/suite/case_kernels.hpp"

#include <set>

#include "conformance/judge.hpp"
#include "conformance/staging.hpp"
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
  for (const KernelProfile& kernel : kernel_profile()) names.insert(kernel.steps);
  return {names.begin(), names.end()};
}

}  // namespace tercet::conformance
