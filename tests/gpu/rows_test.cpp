// How the kernels that work on whole rows are split. Every result here is exact, in any order of
// summing, and the conformance cases judge the rounding.
#include <limits>

#include "harness.hpp"

namespace tercet::testing {
namespace {

using enum DataType;

TERCET_GPU_SUITE(GpuRows, one_gpu_api());

// Rows of a power of two terms: short and long, and with strides wider than the tiny binding range.
std::vector<View> row_layouts(DataType type) {
  return {dense(type, {1}),
          dense(type, {16384}, 1),
          dense(type, {901, 2}),
          dense(type, {70, 32}, 3),
          strided(type, {41, 512}, {1, 41}, 2),
          strided(type, {2100, 4}, {1, 2100}),
          strided(type, {3, 50, 64}, {3200, 1, 50}),
          strided(type, {9, 5, 32}, {-1, 0, -9})};
}

KernelSpec spec_of(const Primitive& primitive, const View& x) {
  return {primitive, {x}, dense(x.type, x.shape, 1)};
}

KernelSpec top_k_spec(const View& x, std::int64_t k) {
  Dims shape = x.shape;
  shape.back() = std::min(k, shape.back());
  return {TopKPrimitive{k % 2 == 0}, {x}, dense(Int64, shape, 1)};
}

TEST_P(GpuRows, ScansSurviveSplitting) {
  for (const DataType type : {Int8, Int64, Float}) {
    for (const View& x : row_layouts(type)) {
      ASSERT_TRUE(agrees_with_neon(tiny_gpu(), spec_of(ScanPrimitive{type == Int64}, x),
                                   type == Float ? small_whole_numbers : awkward_bits));
    }
  }
}

TEST_P(GpuRows, TopKSurvivesSplitting) {
  for (const DataType type : {Float, Int64}) {
    for (const View& x : row_layouts(type)) {
      for (const std::int64_t k : {1, 6})
        ASSERT_TRUE(agrees_with_neon(tiny_gpu(), top_k_spec(x, k)));
    }
    ASSERT_TRUE(agrees_with_neon(tiny_gpu(), top_k_spec(dense(type, {3, 5000}), 21)));
    ASSERT_TRUE(agrees_with_neon(tiny_gpu(), top_k_spec(dense(type, {3, 150}), 150)));
  }
}

// Rounding to float16 hides how the two back ends divide.
TEST_P(GpuRows, SoftmaxSurvivesSplitting) {
  const auto masked_or_not = [](DataType type, Random& random) {
    return element_bits(type, random() % 2 == 0 ? -std::numeric_limits<double>::infinity() : 3);
  };
  for (const View& x : row_layouts(Float16)) {
    ASSERT_TRUE(agrees_with_neon(tiny_gpu(), spec_of(NormalizePrimitive{}, x), masked_or_not));
  }
}

TEST_P(GpuRows, NormsSurviveSplitting) {
  const auto plus_or_minus_two = [](DataType type, Random& random) {
    return element_bits(type, random() % 2 == 0 ? 2 : -2);
  };
  for (const View& x : row_layouts(Float16)) {
    KernelSpec spec = spec_of(NormalizePrimitive{NormalizeOp::RmsNorm}, x);
    spec.inputs.push_back(random_view(Float16, x.shape, random(), true));
    ASSERT_TRUE(agrees_with_neon(tiny_gpu(), spec, plus_or_minus_two));
  }
}

TEST_P(GpuRows, OneLongRowStaysWithinLoopLimits) {
  const View x = dense(Int32, {3'000'001});
  EXPECT_TRUE(agrees_with_neon(gpu(), spec_of(ScanPrimitive{}, x)));
  EXPECT_TRUE(agrees_with_neon(gpu(), top_k_spec(x, 10)));
}

}  // namespace
}  // namespace tercet::testing
