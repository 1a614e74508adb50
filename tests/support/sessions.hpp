// Running a function as a session on the CPU, and seeing which kernels it takes.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tercet/tercet.hpp"

namespace tercet::testing {

Tensor run_on_cpu(const std::function<Tensor(const Tensor&)>& function, const Tensor& x,
                  SessionOptions options = {});

bool has_half_arithmetic();

/// Traces for as long as it lives.
class KernelLog {
 public:
  KernelLog() { start_trace(); }
  KernelLog(const KernelLog&) = delete;
  KernelLog& operator=(const KernelLog&) = delete;
  ~KernelLog() { stop_trace(); }

  /// One for each run of a kernel so far.
  std::vector<std::string> names() const;
};

}  // namespace tercet::testing
