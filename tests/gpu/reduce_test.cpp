// The reduce kernels' passes and splitting. Every result here is exact, in any order of summing.
#include "harness.hpp"

namespace tercet::testing {
namespace {

using enum DataType;
using enum Reduction;

TERCET_GPU_SUITE(GpuReduce, one_gpu_api());

// Short and long rows, few and many columns, and strides wider than the tiny binding range.
std::vector<View> one_axis_layouts(DataType type) {
  return {dense(type, {1}),
          dense(type, {20011}, 1),
          dense(type, {301, 3}),
          dense(type, {70, 37}, 3),
          dense(type, {5, 4500}),
          strided(type, {3, 3000}, {1, 3}),
          strided(type, {41, 700}, {1, 41}, 2),
          strided(type, {4200, 3}, {1, 4200}),
          strided(type, {6, 8, 300}, {2400, 1, 8}),
          strided(type, {9, 5, 33}, {-1, 0, -9})};
}

TEST_P(GpuReduce, SumsSurviveSplitting) {
  for (const DataType type : {Int8, Int64, Float}) {
    for (const View& x : one_axis_layouts(type)) {
      ASSERT_TRUE(agrees_with_neon(tiny_gpu(), reduce_spec({Sum}, x, type, x.rank() - 1),
                                   type == Float ? small_whole_numbers : awkward_bits));
    }
  }
}

TEST_P(GpuReduce, IndicesSurviveSplitting) {
  for (const View& x : one_axis_layouts(Float16)) {
    ASSERT_TRUE(agrees_with_neon(tiny_gpu(), reduce_spec({ArgMax}, x, Int64)));
    ASSERT_TRUE(agrees_with_neon(tiny_gpu(), reduce_spec({ArgMin, 1, true}, x, Int64),
                                 small_whole_numbers));
  }
  const auto distinct = [](DataType, Random& random) { return random(); };
  for (const View& x : one_axis_layouts(Int64)) {
    ASSERT_TRUE(agrees_with_neon(tiny_gpu(), reduce_spec({ArgMin}, x, Int32, 1), distinct));
  }
}

TEST_P(GpuReduce, TakesSeveralAxesWithAnyStrides) {
  for (int trial = 0; trial < 40; ++trial) {
    Dims shape;
    while (shape.size() < 4) shape.push_back(2 + static_cast<std::int64_t>(random()() % 11));
    const View x = random_view(Int8, shape, random(), true);
    ASSERT_TRUE(agrees_with_neon(tiny_gpu(), reduce_spec({Sum, 2 + trial % 3}, x, Int8)));
  }
}

TEST_P(GpuReduce, OneLongRowStaysWithinLoopLimits) {
  const auto distinct = [](DataType, Random& random) { return random(); };
  const View x = dense(Int32, {10'000'000});
  EXPECT_TRUE(agrees_with_neon(gpu(), reduce_spec({ArgMax}, x, Int64), distinct));
}

TEST_P(GpuReduce, HalvesAccumulateInFloat32AcrossPasses) {
  const auto three = [](DataType type, Random&) { return element_bits(type, 3); };
  EXPECT_TRUE(
      agrees_with_neon(gpu(), reduce_spec({Mean}, dense(Float16, {1 << 16}), Float16), three));
}

TEST_P(GpuReduce, BFloat16SumsKeepSubnormalsOnEveryDriver) {
  const auto subnormal = [](DataType, Random& random) { return random() & 0x807FU; };
  const View x = dense(BFloat16, {50, 20});
  EXPECT_TRUE(agrees_with_neon(gpu(), reduce_spec({Sum}, x, BFloat16), subnormal));
}

}  // namespace
}  // namespace tercet::testing
