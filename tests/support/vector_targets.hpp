// Running a test on each vector target that this machine has.
#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "scheduler/recent_calls.hpp"

namespace tercet::testing {

/// Highway chooses the best of the targets that it believes are supported.
class VectorTarget {
 public:
  explicit VectorTarget(std::int64_t target) { use(target); }
  VectorTarget(const VectorTarget&) = delete;
  VectorTarget& operator=(const VectorTarget&) = delete;
  ~VectorTarget() { use(0); }

 private:
  static void use(std::int64_t target) {
    hwy::SetSupportedTargetsForTest(target);
    forget_recent_calls();
  }
};

template <class Action>
void on_each_target(const Action& action) {
  action();
#if HWY_ARCH_X86
  if ((hwy::SupportedTargets() & HWY_AVX3) == 0) return;
  SCOPED_TRACE("on AVX2");
  const VectorTarget narrower(HWY_AVX2);
  action();
#endif
}

}  // namespace tercet::testing
