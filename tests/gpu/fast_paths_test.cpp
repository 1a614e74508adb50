// The products that a model has: channels last, with packed weights. Each runs with the device's
// capabilities, without them, and cut by tiny limits.
#include <gmock/gmock.h>

#include "core/tensor/types.hpp"
#include "harness.hpp"
#include "support/every_device.hpp"

namespace tercet::testing {
namespace {

using ::testing::HasSubstr;
using enum DataType;

TERCET_GPU_SUITE(GpuFastPaths, gpu_apis());

struct Layer {
  std::int64_t inputs;
  std::int64_t outputs;
  std::int64_t side;
  std::int64_t taps;
  std::int64_t stride = 1;
  std::int64_t groups = 1;
};

// The weights are uint8 beside int8 activations, and the other way round.
KernelSpec layer_spec(DataType type, const Layer& layer) {
  const auto [inputs, outputs, side, taps, stride, groups] = layer;
  const ConvolutionPrimitive options{
      {1, stride, stride}, {1, 1, 1}, {0, taps / 2, taps / 2}, groups};
  const std::int64_t after = (side - 1) / stride + 1;
  const bool is_float = kFloats.contains(type);
  const DataType weights = is_float ? type : type == Int8 ? Uint8 : Int8;
  KernelSpec spec{
      BlockedConvolutionPrimitive{options},
      {dense(type, {1, 1, 1, side, side, inputs}),
       dense(weights, {outputs, inputs / groups, 1, taps, taps}), dense(weights, {outputs})},
      dense(is_float ? type : Int32, {1, 1, 1, after, after, outputs})};
  if (!is_float) {
    spec.primitive = IntegerConvolutionPrimitive{options};
    spec.inputs.insert(spec.inputs.begin() + 2, dense(type, {1}));
  }
  spec.constants.assign(spec.inputs.size(), ConstantFacts());
  spec.constants[0].reset();
  spec.fast_math.half_arithmetic = true;
  return spec;
}

// Sums of small whole numbers are exact in float16 too.
Values exact_values(DataType type) {
  return kFloats.contains(type) ? small_whole_numbers : awkward_bits;
}

TEST_P(GpuFastPaths, LayersAgreeWithNeon) {
  const std::vector<Layer> layers{
      {128, 40, 27, 3},        // Tiles of 4 x 8, with and without masks, and sums that are carried.
      {1056, 8, 3, 1},         // One tap that is carried in chunks.
      {3, 10, 21, 5, 2},       // No word of the input is whole.
      {24, 24, 7, 1},          // Narrower loads.
      {16, 16, 23, 3, 1, 16},  // Depthwise.
      {8, 8, 9, 5, 2, 8},     {6, 12, 5, 3, 1, 6}, {32, 12, 5, 3, 1, 2}};
  // PoCL is slow to compile them.
  const std::size_t count = GetParam() == "opencl" && !is_full_run() ? 1 : layers.size();
  for (const Layer& layer : std::span(layers).first(count)) {
    for (const DataType type : {Float, Float16, layer.taps == 3 ? Uint8 : Int8}) {
      const KernelSpec spec = layer_spec(type, layer);
      EXPECT_TRUE(agrees_with_neon(gpu(), spec, exact_values(type)));
      if (type == Float && !is_full_run()) continue;
      EXPECT_TRUE(agrees_with_neon(baseline_gpu(), spec, exact_values(type)));
    }
  }
}

TEST_P(GpuFastPaths, HalfSumsKeepSubnormals) {
  const Values tiny = [](DataType /*type*/, Random& random) -> std::uint64_t {
    return random() % 2;
  };
  KernelSpec spec{MatMulPrimitive{},
                  {dense(Float16, {5, 16}), dense(Float16, {16, 8})},
                  dense(Float16, {5, 8})};
  spec.fast_math.half_arithmetic = true;
  const Values one = [](DataType type, Random& /*random*/) { return element_bits(type, 1); };
  const std::vector<Bytes> inputs{random_buffer(spec.inputs[0], tiny, random()),
                                  random_buffer(spec.inputs[1], one, random())};
  const Bytes before = random_buffer(spec.output, one, random());
  EXPECT_EQ(output_on(gpu(), spec, inputs, before, false),
            output_on(neon(), spec, inputs, before, false));
}

TEST_P(GpuFastPaths, ImagesOfOnePixelAreReadWhereTheyLie) {
  for (const DataType type : {Float, Uint8}) {
    KernelSpec spec = layer_spec(type, {8, 8, 1, 3, 1, 8});
    spec.inputs[0].strides = {8, 8, 1, 1, 1, 1};
    EXPECT_TRUE(agrees_with_neon(gpu(), spec, exact_values(type)));
  }
}

// Small extents, where strides mean nothing and windows lie mostly in the padding.
KernelSpec random_layer(Random& random) {
  const auto one_of = [&](std::initializer_list<std::int64_t> all) {
    return all.begin()[random() % all.size()];
  };
  const DataType type = std::array{Float, Float16, Int8, Uint8}[random() % 4];
  const std::int64_t groups = one_of({1, 1, 2, 4, 8});
  const bool is_depthwise = groups > 2;
  KernelSpec spec =
      layer_spec(type, {groups * (is_depthwise ? 1 : one_of({1, 3, 4, 16})),
                        groups * (is_depthwise ? 1 : one_of({1, 4, 6})), 1, 1, 1, groups});
  auto* const integer = std::get_if<IntegerConvolutionPrimitive>(&spec.primitive);
  ConvolutionPrimitive& options =
      integer != nullptr ? integer->options
                         : std::get<BlockedConvolutionPrimitive>(spec.primitive).options;
  std::array shapes{spec.inputs[0].shape, spec.inputs[1].shape, spec.output.shape};
  auto& [x, weights, y] = shapes;
  x[0] = y[0] = up_to(2, random);
  for (const int axis : {1, 2}) {
    x[2 + axis] = one_of({1, 1, 2, 5, 22});
    weights[2 + axis] = one_of({1, 2, 3, 3});
    options.strides[axis] = up_to(2, random);
    options.dilations[axis] = one_of({1, 1, 2});
    options.pads_begin[axis] = one_of({0, 1, 2});
    const std::int64_t room = x[2 + axis] + 2 * options.pads_begin[axis] -
                              (weights[2 + axis] - 1) * options.dilations[axis];
    y[2 + axis] = std::max<std::int64_t>(room - 1, 0) / options.strides[axis] + 1;
  }
  spec.inputs[0] = dense(type, x, one_of({0, 0, 0, 2, 4}));
  for (int axis = 0; axis < x.size(); ++axis) {
    if (x[axis] == 1) spec.inputs[0].strides[axis] = 1;
  }
  spec.inputs[1] = dense(spec.inputs[1].type, weights);
  spec.output = dense(spec.output.type, y);
  if (random() % 4 == 0) spec.constants.clear();
  return spec;
}

TEST_P(GpuFastPaths, RandomSmallLayersAgreeWithNeon) {
  const int count = is_full_run() ? 300 : GetParam() == "opencl" ? 2 : 16;
  for (int i = 0; i < count; ++i) {
    const KernelSpec spec = random_layer(random());
    EXPECT_TRUE(agrees_with_neon(gpu(), spec, exact_values(spec.inputs[0].type)));
  }
}

TEST_P(GpuFastPaths, TheTextThatOnlyAMaliWouldGetRunsToo) {
  EXPECT_TRUE(agrees_with_neon(mali_like_gpu(), layer_spec(Uint8, {16, 8, 5, 3})));
  const Values without_subnormals = [](DataType type, Random& random) {
    const std::uint64_t bits = awkward_bits(type, random);
    return (bits & 0x7F800000) < 0x20000000 ? bits & 0x80000000 : bits;
  };
  const View line = dense(Float, {999});
  for (const ElementOp op : {ElementOp::Add, ElementOp::Maximum, ElementOp::Minimum})
    EXPECT_TRUE(
        agrees_with_neon(mali_like_gpu(), binary_spec(op, line, line, line), without_subnormals));
}

TEST_P(GpuFastPaths, PackedWeightsSurviveCuts) {
  for (const DataType type : {Float, Int8})
    EXPECT_TRUE(agrees_with_neon(tiny_gpu(),
                                 layer_spec(type, {4, 20, 19, 1 + 2 * (type == Int8 ? 1 : 0)}),
                                 exact_values(type)));
}

TEST_P(GpuFastPaths, ALongSumOfPackedBytesTakesItsColumnSumsOnce) {
  KernelSpec spec{IntegerMatMulPrimitive{},
                  {dense(Uint8, {2, 3, 17000}), dense(Int8, {2, 17000, 20}),
                   dense(Uint8, {2, 3, 1}), dense(Int8, {2, 1, 20})},
                  dense(Int32, {2, 3, 20})};
  spec.constants = {std::nullopt, ConstantFacts()};
  EXPECT_TRUE(agrees_with_neon(gpu(), spec));
}

TEST_P(GpuFastPaths, ARightFactorThatManyRowsMeetIsPackedByAPassOfItsOwn) {
  const KernelSpec spec{MatMulPrimitive{},
                        {dense(Float16, {2, 40, 25}), strided(Float16, {2, 25, 19}, {475, 1, 25})},
                        dense(Float16, {2, 40, 19})};
  EXPECT_EQ(gpu().prepare(spec).kernels.size(), 2U);
  EXPECT_TRUE(agrees_with_neon(gpu(), spec, small_whole_numbers));
}

TEST_P(GpuFastPaths, TeamsShareTheDepthOfAFewRows) {
  const auto check = [&](KernelSpec spec, bool is_packed) {
    if (is_packed) spec.constants = {std::nullopt, ConstantFacts()};
    spec.fast_math.half_arithmetic = true;
    EXPECT_THAT(gpu().prepare(spec).kernels[0]->traits().name, HasSubstr("team"));
    EXPECT_TRUE(agrees_with_neon(gpu(), spec, exact_values(spec.inputs[0].type)));
    if (spec.inputs[0].type != Float) {
      EXPECT_TRUE(agrees_with_neon(baseline_gpu(), spec, exact_values(spec.inputs[0].type)));
    }
  };
  // The last members have fewer terms, or none.
  for (const auto& [rows, depth] : {std::pair{1, 400}, {7, 261}}) {
    for (const DataType type : {Float, Float16}) {
      check({MatMulPrimitive{},
             {dense(type, {2, rows, depth}), dense(type, {2, depth, 22})},
             dense(type, {2, rows, 22})},
            rows == 1);
    }
    check({IntegerMatMulPrimitive{},
           {dense(Uint8, {rows, depth}), dense(Int8, {depth, 22}), dense(Uint8, {rows, 1}),
            dense(Int8, {1, 22})},
           dense(Int32, {rows, 22})},
          rows == 1);
  }
  check(layer_spec(Float, {256, 12, 1, 1}), false);  // Only one member takes the bias.
}

TEST_P(GpuFastPaths, AnInputWithoutWholeWordsIsCopiedToHaveThem) {
  const KernelSpec spec = layer_spec(Float16, {3, 24, 41, 3, 2});
  EXPECT_EQ(gpu().prepare(spec).kernels[0]->traits().name, "channels_last_float16");
  EXPECT_TRUE(agrees_with_neon(gpu(), spec, small_whole_numbers));
}

// Short rows take teams within a subgroup, and long ones span several.
TEST_P(GpuFastPaths, RowsAreReducedAlikeWithAndWithoutSubgroups) {
  for (const std::int64_t length : {30, 700}) {
    for (const Reduction op : {Reduction::Sum, Reduction::ArgMax}) {
      const KernelSpec spec =
          reduce_spec({op, 1}, dense(Float, {21, length}), op == Reduction::Sum ? Float : Int64);
      EXPECT_TRUE(agrees_with_neon(gpu(), spec, small_whole_numbers));
      EXPECT_TRUE(agrees_with_neon(baseline_gpu(), spec, small_whole_numbers));
    }
  }
}

TEST_P(GpuFastPaths, AKernelsNameShowsItsPath) {
  const auto name_on = [](Backend& backend, DataType type) {
    return backend.prepare(layer_spec(type, {128, 40, 27, 3})).kernels[0]->traits().name;
  };
  const auto has = [](const std::string& path) {
    return std::ranges::count(gpu().info().fast_paths, path) > 0;
  };
  EXPECT_EQ(name_on(gpu(), Uint8).ends_with("dot_int32"), has("int8 dot products"));
  EXPECT_EQ(name_on(gpu(), Float16).ends_with("half_sums_float16"), has("float16 arithmetic"));
  EXPECT_EQ(name_on(baseline_gpu(), Uint8), "integer_convolution_int32");
  EXPECT_THAT(baseline_gpu().info().fast_paths, ::testing::IsEmpty());
  if (GetParam() == "vulkan" && gpu().info().is_software) {
    EXPECT_TRUE(has("int8 dot products") && has("float16 arithmetic") && has("subgroup shuffles"));
  }
}

}  // namespace
}  // namespace tercet::testing
