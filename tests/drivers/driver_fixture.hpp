// Each driver, with each of its ways of moving data, and a tiny kernel to run on it.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "shaders/driver/gpu_driver.hpp"

namespace tercet::testing {

using Words = std::vector<std::uint32_t>;

struct TestDriver {
  std::string name;
  std::unique_ptr<GpuDriver> (*open)();
};

std::ostream& operator<<(std::ostream& stream, const TestDriver& driver);

/// Each API that was built, as applications open it.
std::vector<TestDriver> plain_drivers();
/// Those, and each with the transfers that other hardware needs.
std::vector<TestDriver> all_drivers();

inline constexpr std::uint32_t kGroupSize = 4;

/// A kernel of two bindings, `x` and `y`, that runs `statement` for each invocation `i`. The first
/// and last four parameters are `first` and `last`.
GpuProgramSource kernel_source(DeviceKind kind, const std::string& statement);

GpuBinding whole(const BufferPtr& buffer);

/// 0, 1, 2 and so on.
Words counting(std::size_t count);

class DriverTest : public ::testing::TestWithParam<TestDriver> {
 protected:
  BufferPtr upload(const Words& words) const;
  Words download(const BufferPtr& buffer) const;

  /// Queues y = x * scale + shift.
  void affine(const GpuBinding& x, const GpuBinding& y, std::uint32_t scale, std::uint32_t shift);

  std::unique_ptr<GpuDriver> driver = GetParam().open();
  std::shared_ptr<GpuProgram> affine_program;
};

}  // namespace tercet::testing
