// Running one KernelSpec on a GPU back end and on NEON, and comparing whole buffers.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "core/backend.hpp"
#include "shaders/driver/gpu_driver.hpp"

namespace tercet::testing {

using Random = std::mt19937_64;
using Bytes = std::vector<std::byte>;

/// Draws the bits of one element, or of one part of a complex element.
using Values = std::function<std::uint64_t(DataType, Random&)>;

/// Any bits, with extremes, NaN, subnormals and near neighbours all common.
std::uint64_t awkward_bits(DataType type, Random& random);
/// -1, 0 or 1, whose sums are exact in any order.
std::uint64_t small_whole_numbers(DataType type, Random& random);

/// A buffer for `view`, with some more elements after it.
Bytes random_buffer(const View& view, const Values& values, Random& random);

/// Of rank 1 to 4, with up to some thousands of elements.
Dims random_shape(Random& random);
/// The view of `shape` with these strides that starts `gap` elements into its buffer.
View strided(DataType type, const Dims& shape, const Dims& strides, std::int64_t gap = 0);
View dense(DataType type, const Dims& shape, std::int64_t gap = 0);
/// Axes in any order, direction and spacing; with `may_repeat`, some with stride 0.
View random_view(DataType type, const Dims& shape, Random& random, bool may_repeat);

KernelSpec binary_spec(ElementOp op, const View& a, const View& b, const View& output);
KernelSpec cast_spec(const View& x, const View& output);
KernelSpec select_spec(const View& condition, const View& x, const View& y, const View& output);
KernelSpec reduce_spec(const ReducePrimitive& reduce, const View& x, DataType output_type,
                       std::int64_t output_gap = 0);
/// A map in the normal form that back ends take.
KernelSpec coalesced(KernelSpec spec);
/// Its views, one to a line.
std::string describe(const KernelSpec& spec);

void run(Backend& backend, const KernelSpec& spec, const Bindings& bindings);
/// The output's buffer after a run. It starts as `output`, or with `in_place` is the first input's.
Bytes output_on(Backend& backend, const KernelSpec& spec, const std::vector<Bytes>& inputs,
                Bytes output, bool in_place);

/// The back end of neon_device().
Backend& neon();

/// Each test runs once for each of its suite's GPU APIs; the parameter is its name.
class GpuTest : public ::testing::TestWithParam<std::string> {
 protected:
  /// The real driver, with the limits that it has.
  static Backend& gpu();
  /// The real driver, which reports and enforces a binding range of 4 KiB and 3 groups.
  static Backend& tiny_gpu();
  /// The real driver, with none of its capabilities.
  static Backend& baseline_gpu();
  /// The real driver, which claims to keep subnormals and NaN, and in OpenCL to have Arm's dot
  /// product.
  static Backend& mali_like_gpu();

  /// Whether the output's whole buffer ends up as it does on NEON, NaN payloads aside. With
  /// `in_place`, that buffer is also the first input's.
  ::testing::AssertionResult agrees_with_neon(Backend& backend, const KernelSpec& spec,
                                              const Values& values = awkward_bits,
                                              bool in_place = false);

  Random& random() { return random_; }

 private:
  Random random_{1};
};

std::vector<std::string> gpu_apis();
/// The last of those, for tests of how the host cuts and fuses work, which is the same for both. A
/// full run has them all.
std::vector<std::string> one_gpu_api();

#define TERCET_GPU_SUITE(suite, apis)                                \
  using suite = ::tercet::testing::GpuTest; /* NOLINT(bugprone-*) */ \
  INSTANTIATE_TEST_SUITE_P(, suite, ::testing::ValuesIn(apis),       \
                           [](const auto& test) { return test.param; })

inline std::int64_t up_to(std::int64_t most, Random& random) { return 1 + random() % most; }

}  // namespace tercet::testing
