// Matmul and convolution, cut along every axis by tiny limits. tests/gemm has the rest.
#include "core/tensor/types.hpp"
#include "harness.hpp"

namespace tercet::testing {
namespace {

using enum DataType;

TERCET_GPU_SUITE(GpuProduct, one_gpu_api());

KernelSpec random_convolution(DataType type, Random& random) {
  ConvolutionPrimitive options{.groups = up_to(2, random)};
  const std::int64_t channels = up_to(12, random);
  Dims x{up_to(2, random), options.groups * channels};
  Dims weights{options.groups * up_to(6, random), channels};
  Dims output{x[0], weights[0]};
  for (int axis = 0; axis < 3; ++axis) {
    options.strides[axis] = up_to(2, random);
    options.dilations[axis] = up_to(2, random);
    options.pads_begin[axis] = up_to(4, random) - 1;
    x.push_back(up_to(3 + 4 * axis, random));
    weights.push_back(up_to(3, random));
    output.push_back(up_to(2 + 3 * axis, random));
  }
  KernelSpec spec{options, {}, dense(type, output, 1)};
  for (const Dims& shape : {x, weights, Dims{weights[0]}}) {
    spec.inputs.push_back(random_view(type, shape, random, true));
  }
  return spec;
}

TEST_P(GpuProduct, MatMulIsCutToFitTinyLimits) {
  for (const DataType type : {Float, Float16, Int8, Int64}) {
    const Values values = kFloats.contains(type) ? small_whole_numbers : awkward_bits;
    for (int i = 0; i < 4; ++i) {
      const std::int64_t rows = up_to(40, random());
      const std::int64_t depth = up_to(200, random());
      const std::int64_t columns = up_to(40, random());
      const KernelSpec spec{MatMulPrimitive{},
                            {random_view(type, {2, rows, depth}, random(), true),
                             random_view(type, {2, depth, columns}, random(), true)},
                            dense(type, {2, rows, columns}, i)};
      EXPECT_TRUE(agrees_with_neon(tiny_gpu(), spec, values));
    }
  }
}

TEST_P(GpuProduct, CutsKeepVectorLoadsAligned) {
  const KernelSpec matmul{MatMulPrimitive{},
                          {strided(Float, {37, 58}, {60, 1}), strided(Float, {58, 55}, {56, 1})},
                          dense(Float, {37, 55})};
  EXPECT_TRUE(agrees_with_neon(tiny_gpu(), matmul, small_whole_numbers));

  const KernelSpec pointwise{ConvolutionPrimitive{},
                             {dense(Float, {2, 44, 1, 6, 10}), dense(Float, {43, 44, 1, 1, 1})},
                             dense(Float, {2, 43, 1, 6, 10})};
  EXPECT_TRUE(agrees_with_neon(tiny_gpu(), pointwise, small_whole_numbers));
}

TEST_P(GpuProduct, RowsFurtherApartThanABindingAreTakenOneByOne) {
  const KernelSpec spec{MatMulPrimitive{},
                        {strided(Float, {5, 6}, {2000, 1}), strided(Float, {6, 7}, {2000, 1})},
                        dense(Float, {5, 7})};
  EXPECT_TRUE(agrees_with_neon(tiny_gpu(), spec, small_whole_numbers));
}

TEST_P(GpuProduct, ConvolutionIsCutToFitTinyLimits) {
  for (int i = 0; i < 16; ++i) {
    const KernelSpec spec = random_convolution(i % 4 == 0 ? Float16 : Float, random());
    EXPECT_TRUE(agrees_with_neon(tiny_gpu(), spec, small_whole_numbers));
  }
}

// The smallest part is one block of outputs, so the weights of one term lie together here.
KernelSpec blocked_spec(std::int64_t groups, std::int64_t input_block, std::int64_t output_block) {
  constexpr std::int64_t kChannels = 18;
  const Dims x{2, (kChannels + input_block - 1) / input_block, 2, 5, 23, input_block};
  const Dims output{2, (kChannels + output_block - 1) / output_block, 2, 3, 22, output_block};
  const View weights = dense(Float, {kChannels / groups, 2, 3, 3, kChannels});
  return {BlockedConvolutionPrimitive{{{1, 2, 1}, {1, 1, 2}, {1, 1, 2}, groups}},
          {dense(Float, x), permuted(weights, {4, 0, 1, 2, 3}), dense(Float, {kChannels})},
          dense(Float, output, 1)};
}

TEST_P(GpuProduct, BlockedConvolutionIsCutToFitTinyLimits) {
  for (const KernelSpec& spec :
       {blocked_spec(1, 4, 4), blocked_spec(1, 8, 16), blocked_spec(1, 3, 8),
        blocked_spec(18, 4, 4), blocked_spec(18, 16, 8)}) {
    EXPECT_TRUE(agrees_with_neon(tiny_gpu(), spec, small_whole_numbers));
  }
}

TEST_P(GpuProduct, CutsKeepIntegerProductsZeroPointsAndStagedFactors) {
  const auto view = [&](DataType type, const Dims& shape) {
    return random_view(type, shape, random(), true);
  };
  for (int i = 0; i < 8; ++i) {
    const std::int64_t rows = up_to(60, random());
    const std::int64_t depth = up_to(i % 2 == 0 ? 30 : 300, random());
    const std::int64_t columns = up_to(60, random());
    const KernelSpec matmul{IntegerMatMulPrimitive{},
                            {view(Uint8, {2, rows, depth}), view(Int8, {2, depth, columns}),
                             view(Uint8, {2, rows, 1}), view(Int8, {2, 1, columns})},
                            dense(Int32, {2, rows, columns}, i)};
    EXPECT_TRUE(agrees_with_neon(tiny_gpu(), matmul));

    KernelSpec convolution = random_convolution(Int8, random());
    convolution.primitive =
        IntegerConvolutionPrimitive{std::get<ConvolutionPrimitive>(convolution.primitive)};
    convolution.inputs.insert(convolution.inputs.begin() + 2, dense(Int8, {1}, i));
    convolution.output.type = Int32;
    EXPECT_TRUE(agrees_with_neon(tiny_gpu(), convolution));
  }
  // Both factors are in quads already, and wider than a binding.
  const KernelSpec aligned{IntegerMatMulPrimitive{},
                           {strided(Int8, {45, 700}, {704, 1}), strided(Int8, {700, 37}, {1, 704}),
                            dense(Int8, {45, 1}), dense(Int8, {1, 37})},
                           dense(Int32, {45, 37})};
  EXPECT_TRUE(agrees_with_neon(tiny_gpu(), aligned));
}

TEST_P(GpuProduct, ABlockOfOutputsWhoseGroupsLieFurtherApartThanABindingIsRefused) {
  EXPECT_EQ(tiny_gpu().supports(blocked_spec(18, 1, 16)).code(), ErrorCode::Unsupported);
}

}  // namespace
}  // namespace tercet::testing
