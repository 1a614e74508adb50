#include "support/sessions.hpp"

#include "core/tensor/handles.hpp"

namespace tercet::testing {

Tensor run_on_cpu(const std::function<Tensor(const Tensor&)>& function, const Tensor& x,
                  SessionOptions options) {
  options.device = "cpu";
  return Session(Graph::capture(function, {x.info()}), options).run({x})[0];
}

bool has_half_arithmetic() { return Internal::backend(Device())->has_half_arithmetic(); }

std::vector<std::string> KernelLog::names() const {
  std::vector<std::string> names;
  for (const KernelProfile& kernel : kernel_profile())
    names.insert(names.end(), kernel.runs, kernel.name);
  return names;
}

}  // namespace tercet::testing
