// The fixture for tests that must hold on each device. A missing driver fails them.
#pragma once

#include <gtest/gtest.h>

#include <ostream>
#include <string>
#include <vector>

#include "tercet/tercet.hpp"

namespace tercet::testing {

/// Whether scripts/test.sh was given --full. Tests that take a sample then take all.
bool is_full_run();

/// How many of a property's seeds to try. Emulators and sanitizers are slow and repeat what has run
/// without them, so they get a quarter, unless the run is full.
int seeds_to_try(int all);

struct TestDevice {
  std::string name;
  std::string limits{};

  /// Stays open until the program ends, so that each shader is compiled once.
  Device open() const;
};

/// "vulkan_mali_g52".
std::ostream& operator<<(std::ostream& stream, const TestDevice& device);

/// Each GPU API that was built, as it is and under the limits of a Mali-G52.
std::vector<TestDevice> all_gpus();
/// Those with limits, or all in a full run.
std::vector<TestDevice> test_gpus();
/// Those without limits.
std::vector<TestDevice> plain_gpus();
/// The CPU, then test_gpus().
std::vector<TestDevice> test_devices();
/// The CPU and the last of test_gpus(), for what the two APIs have in common. A full run has
/// them all.
std::vector<TestDevice> cpu_and_one_gpu();

class DeviceTest : public ::testing::TestWithParam<TestDevice> {
 protected:
  static Device device() { return GetParam().open(); }
  static SessionOptions strict_options() {
    return {.device = GetParam().name, .strict = true, .limits = GetParam().limits};
  }
};

/// Declares `suite`, for TEST_P, over test_devices() or test_gpus().
#define TERCET_DEVICE_SUITE(suite, devices)                             \
  using suite = ::tercet::testing::DeviceTest; /* NOLINT(bugprone-*) */ \
  GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(suite);                 \
  INSTANTIATE_TEST_SUITE_P(, suite, ::testing::ValuesIn(devices),       \
                           ::testing::PrintToStringParamName())

}  // namespace tercet::testing
