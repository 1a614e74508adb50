// The segment kernels, cut by tiny limits.
#include "core/operators/definition.hpp"
#include "harness.hpp"

namespace tercet::testing {
namespace {

using enum DataType;

TERCET_GPU_SUITE(GpuSegments, one_gpu_api());

constexpr std::int64_t kEntries = 400;
constexpr std::int64_t kSegments = 250;

// Int64 elements are offsets: a long segment, then short ones. Int32 ones are positions.
Values valid_indices() {
  return [count = std::uint64_t{0}](DataType type, Random& random) mutable -> std::uint64_t {
    if (type == Int32) return random() % 3;
    if (type != Int64) return small_whole_numbers(type, random);
    return count++ == 0 ? 0 : std::min<std::uint64_t>(290 + count / 2, kEntries);
  };
}

KernelSpec with_output(const Primitive& primitive, std::vector<View> inputs,
                       const TensorInfo& output) {
  return {primitive, std::move(inputs), dense(output.type, output.shape, 3)};
}

TEST_P(GpuSegments, AreCutToFitTinyLimits) {
  const View offsets = dense(Int64, {kSegments + 1});
  const View positions = dense(Int32, {kEntries}, 1);
  const View values = dense(Float, {kEntries, 2}, 2);
  const std::vector<KernelSpec> specs{
      with_output(SegmentReducePrimitive{}, {values, offsets}, {Float, {kSegments, 2}}),
      with_output(SegmentReducePrimitive{{SegmentOp::ArgMin}}, {values, offsets},
                  {Int64, {kSegments, 2}}),
      with_output(SegmentMatMulPrimitive{},
                  {dense(Float, {kEntries, 2, 1}), offsets, positions, dense(Float, {3, 1, 70}, 1)},
                  {Float, {kSegments, 2, 70}}),
      // One segment's results are more than a dispatch has invocations for.
      with_output(SegmentMatMulPrimitive{},
                  {dense(Float, {9, 2, 1}), dense(Int64, {3}), dense(Int32, {9}),
                   dense(Float, {1, 1, 999})},
                  {Float, {2, 2, 999}}),
      with_output(SegmentIdsPrimitive{}, {offsets}, {Int64, {kEntries}})};
  for (const KernelSpec& spec : specs)
    EXPECT_TRUE(agrees_with_neon(tiny_gpu(), spec, valid_indices()));
}

TEST_P(GpuSegments, AnInputWiderThanABindingIsRefused) {
  const KernelSpec spec = with_output(
      SegmentReducePrimitive{}, {dense(Float, {5000, 1}), dense(Int64, {3})}, {Float, {2, 1}});
  EXPECT_EQ(tiny_gpu().supports(spec).code(), ErrorCode::Unsupported);
}

}  // namespace
}  // namespace tercet::testing
