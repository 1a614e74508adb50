// A fused kernel leaves the very bits that its two parts leave when the same device runs them
// apart. On small whole numbers, whose sums are exact in any order, it leaves NEON's bits.
#include <gmock/gmock.h>

#include <algorithm>

#include "core/tensor/types.hpp"
#include "harness.hpp"
#include "recording_driver.hpp"
#include "shaders/gpu_backend.hpp"

namespace tercet::testing {
namespace {

using enum DataType;
using enum Reduction;
using Op = ElementOp;
using ::testing::HasSubstr;

TERCET_GPU_SUITE(GpuFusion, one_gpu_api());

// Floats whose sums depend on the order of their terms.
std::uint64_t inexact_numbers(DataType type, Random& random) {
  if (!kFloats.contains(type)) return random();
  return element_bits(type, static_cast<double>(random() % 20001) / 7001 - 1.4);
}

// where(isnan(x), 0, exp(x))
Expression guarded_exp() {
  Expression e;
  const int x = e.input(0, Float);
  const int is_nan = e.unary(Op::IsNaN, x);
  const int zero = e.constant(Float, 0);
  e.finish(e.select(is_nan, zero, e.unary(Op::Exp, x)));
  return e;
}

// op(input 0, input 1), worked out in the type of input 1, and cast to `to`.
Expression binary(Op op, DataType first, DataType second, DataType to) {
  Expression e;
  const int b = e.input(1, second);  // So that the order of use is not that of the numbers.
  e.finish(e.cast(e.binary(op, e.cast(e.input(0, first), second), b), to));
  return e;
}

// `op` of `count` inputs, from left to right.
Expression chain(Op op, DataType type, int count) {
  Expression e;
  int value = e.input(0, type);
  for (int number = 1; number < count; ++number) value = e.binary(op, value, e.input(number, type));
  return e;
}

// The reduction of the map's result, seen as `shape` with its axes in `order`.
KernelSpec with_load(const ReducePrimitive& reduce, const FusedMap& map, const Dims& shape,
                     const Dims& order) {
  const DataType type = map.expression.result_type();
  const bool finds_index = reduce.reduction == ArgMin || reduce.reduction == ArgMax;
  KernelSpec spec =
      reduce_spec(reduce, permuted(dense(type, shape), order), finds_index ? Int64 : type);
  spec.load = map;
  return spec;
}

KernelSpec with_store(KernelSpec product, const FusedMap& map) {
  product.output.type = map.expression.result_type();
  product.store = map;
  return product;
}

KernelSpec matmul(DataType type, std::int64_t rows, std::int64_t depth, std::int64_t columns) {
  return {MatMulPrimitive{},
          {dense(type, {2, rows, depth}, 1), dense(type, {2, depth, columns}, 1)},
          dense(type, {2, rows, columns}, 3)};
}

Bytes output_of_two(Backend& backend, KernelSpec spec, std::vector<Bytes> inputs,
                    const Bytes& before) {
  const FusedMap fused = spec.load ? *spec.load : spec.store.value_or(FusedMap{});
  const DataType type = fused.expression.result_type();
  KernelSpec map{MapPrimitive{fused.expression}, fused.inputs, dense(type, fused.shape)};
  const auto result_of = [&](const KernelSpec& first, const std::vector<Bytes>& buffers) {
    return output_on(backend, first, buffers, Bytes(byte_size(first.output.info())), false);
  };
  if (spec.load) {
    spec.load.reset();
    return output_on(backend, spec, {result_of(map, inputs)}, before, false);
  }
  spec.store.reset();
  map.output.offset = spec.output.offset;
  spec.output = dense(spec.inputs[0].type, spec.output.shape);
  map.inputs.insert(map.inputs.begin(), dense(spec.output.type, fused.shape));
  const auto own_end = inputs.begin() + std::ssize(spec.inputs);
  std::vector<Bytes> map_inputs{result_of(spec, {inputs.begin(), own_end})};
  map_inputs.insert(map_inputs.end(), own_end, inputs.end());
  return output_on(backend, map, map_inputs, before, false);
}

// Its two parts run on `apart`.
::testing::AssertionResult equals_parts(Backend& backend, Backend& apart, const KernelSpec& spec,
                                        Random& random, const Values& values) {
  std::vector<View> views = spec.load ? spec.load->inputs : spec.inputs;
  if (spec.store) views.insert(views.end(), spec.store->inputs.begin(), spec.store->inputs.end());
  std::vector<Bytes> inputs(views.size());
  std::transform(views.begin(), views.end(), inputs.begin(),
                 [&](const View& view) { return random_buffer(view, values, random); });
  const Bytes before = random_buffer(spec.output, awkward_bits, random);
  const Bytes got = output_on(backend, spec, inputs, before, false);
  const Bytes wanted = output_of_two(apart, spec, inputs, before);
  if (got == wanted) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << "byte " << std::mismatch(got.begin(), got.end(), wanted.begin()).first - got.begin()
         << " differs on " << apart.info().hardware << ", for:" << describe(spec);
}

::testing::AssertionResult equals_unfused(Backend& backend, const KernelSpec& spec, Random& random,
                                          const Values& values = inexact_numbers) {
  return equals_parts(backend, backend, spec, random, values);
}

::testing::AssertionResult equals_unfused_and_neon(Backend& backend, const KernelSpec& spec,
                                                   Random& random) {
  const auto on_device = equals_unfused(backend, spec, random);
  return on_device ? equals_parts(backend, neon(), spec, random, small_whole_numbers) : on_device;
}

TEST_P(GpuFusion, ArgMaxOfAChainIsOneDispatch) {
  const FusedMap map{guarded_exp(), {37 * 203}, {dense(Float, {37 * 203})}};
  const KernelSpec spec = with_load({ArgMax}, map, {37, 203}, {0, 1});
  const std::int64_t before = gpu().counters().dispatches;
  EXPECT_TRUE(equals_unfused(gpu(), spec, random(), awkward_bits));
  EXPECT_EQ(gpu().counters().dispatches - before, 1 + 2);
  EXPECT_EQ(gpu().prepare(spec).workspace_bytes, 0U);

  const FusedMap row{guarded_exp(), {20011}, {dense(Float, {20011}, 1)}};
  EXPECT_TRUE(
      equals_unfused_and_neon(gpu(), with_load({ArgMin, 1, true}, row, {20011}, {0}), random()));
}

TEST_P(GpuFusion, SumsKeepTheirOrderWithAnyStrides) {
  for (int trial = 0; trial < 30; ++trial) {
    const Dims shape = random_shape(random());
    const FusedMap map{
        binary(Op::Multiply, Float16, Float, Float),
        shape,
        {random_view(Float16, shape, random(), true), random_view(Float, shape, random(), true)}};
    // The reduction's axes need not be the map's.
    const Dims split{shape.back(), shape.product() / shape.back()};
    const Dims order = trial % 2 == 0 ? Dims{0, 1} : Dims{1, 0};
    ASSERT_TRUE(equals_unfused_and_neon(
        gpu(), with_load({Sum, 1 + trial % 3 / 2}, map, split, order), random()));
  }
}

// The map's result is many bindings long, though each input fits one.
TEST_P(GpuFusion, LoadsSurviveSplitting) {
  const Dims shape{70, 403};
  const auto check = [&](Reduction reduction, Op op, DataType a, DataType b, DataType to,
                         const Dims& order) {
    const FusedMap map{binary(op, a, b, to),
                       shape,
                       {strided(a, shape, {1, 0}, 255), strided(b, shape, {0, 1}, 3)}};
    EXPECT_TRUE(
        equals_unfused_and_neon(tiny_gpu(), with_load({reduction}, map, shape, order), random()));
  };
  check(Sum, Op::Multiply, Float16, Float, Float, {0, 1});
  check(Sum, Op::Multiply, Float16, Float, Float, {1, 0});
  check(Sum, Op::Less, Float, Float, Int8, {0, 1});
  check(ArgMax, Op::Multiply, Int64, Int8, Int64, {0, 1});
}

// The longest folds, over as many scattered inputs as the estimate of loop iterations lets through.
TEST_P(GpuFusion, TheCostliestLoadStaysWithinLoopLimits) {
  const Dims shape{16, 16, 3, 7};
  const auto sum_of_columns = [&](int count) {
    const FusedMap map{chain(Op::Add, Int32, count), shape,
                       std::vector(count, strided(Int32, shape, {1, 16, 256, 768}))};
    return with_load({Sum}, map, {256, 3, 7}, {2, 1, 0});
  };
  EXPECT_TRUE(equals_unfused_and_neon(gpu(), sum_of_columns(4), random()));
  EXPECT_THAT(gpu().supports(sum_of_columns(5)).message(), HasSubstr("loop iterations"));
}

TEST_P(GpuFusion, MapsNeedReadNoBuffer) {
  const auto sum_of_many = [](double value) {
    Expression fill;
    fill.finish(fill.constant(Float, element_bits(Float, value)));
    return with_load({Sum}, {fill, {999}, {}}, {999}, {0});
  };
  EXPECT_TRUE(equals_unfused(gpu(), sum_of_many(0.1), random()));
  EXPECT_TRUE(equals_unfused_and_neon(gpu(), sum_of_many(0.125), random()));
  const KernelSpec product = with_store(matmul(Float, 5, 9, 7), {guarded_exp(), {70}, {}});
  EXPECT_TRUE(equals_unfused(gpu(), product, random()));
}

TEST_P(GpuFusion, MatMulRoundsItsProductBeforeTheMap) {
  for (int trial = 0; trial < 8; ++trial) {
    const Dims shape{2, 3 + trial, 5 + 3 * trial};
    const FusedMap map{
        binary(Op::Add, Float16, Float, Float), shape, {random_view(Float, shape, random(), true)}};
    const KernelSpec spec = with_store(matmul(Float16, shape[1], 33, shape[2]), map);
    ASSERT_TRUE(equals_unfused_and_neon(gpu(), spec, random()));
  }
}

TEST_P(GpuFusion, StoresOfOtherWidthsSurviveSplitting) {
  const Dims shape{2 * 21, 39};
  for (const DataType to : {Bool, Int64}) {
    const FusedMap map{binary(Op::Less, Float, Float, to), shape, {strided(Float, shape, {0, 1})}};
    for (const std::int64_t depth : {7, 1500}) {  // The longer leaves partial sums.
      const KernelSpec spec = with_store(matmul(Float, 21, depth, 39), map);
      EXPECT_TRUE(equals_unfused_and_neon(tiny_gpu(), spec, random()));
    }
  }
}

TEST_P(GpuFusion, ConvolutionTakesAResidualWithAndWithoutABias) {
  const Dims shape{2, 10, 1, 9, 11};
  KernelSpec spec{ConvolutionPrimitive{.pads_begin = {0, 1, 1}, .groups = 2},
                  {dense(Float, {2, 4, 1, 9, 11}), dense(Float, {10, 2, 1, 3, 3})},
                  dense(Float, shape, 1)};
  const FusedMap map{
      binary(Op::Add, Float, Float16, Float), {20, 99}, {strided(Float16, {20, 99}, {90, -1})}};
  EXPECT_TRUE(equals_unfused_and_neon(gpu(), with_store(spec, map), random()));
  spec.inputs.push_back(dense(Float, {10}));
  EXPECT_TRUE(equals_unfused_and_neon(tiny_gpu(), with_store(spec, map), random()));
}

std::string refusal(const KernelSpec& spec) {
  Recording recording;
  const Status status =
      make_gpu_backend(std::make_unique<RecordingDriver>(recording))->supports(spec);
  if (!status.ok()) {
    EXPECT_EQ(status.code(), ErrorCode::Unsupported);
  }
  return std::string(status.message());
}

KernelSpec sum_of(const Expression& expression, const std::vector<View>& inputs) {
  const Dims& shape = inputs[0].shape;
  return with_load({Sum}, {expression, shape, inputs}, {shape.product()}, {0});
}

TEST(GpuFusionLimits, WhetherAnInputFitsABindingDoesNotDependOnItsOffset) {
  const std::int64_t most = (kRecorderLimits.max_binding_bytes - 256 - 16) / 4;
  for (const std::int64_t offset : {0, 16, 48, 63}) {
    EXPECT_EQ(refusal(sum_of(guarded_exp(), {dense(Float, {most}, offset)})), "");
    EXPECT_THAT(refusal(sum_of(guarded_exp(), {dense(Float, {most + 1}, offset)})),
                HasSubstr("must fit a binding"));
  }
}

TEST(GpuFusionLimits, RefusesTooManyBuffersElementsOrIterations) {
  EXPECT_EQ(refusal(sum_of(chain(Op::Add, Float, 7), std::vector(7, dense(Float, {9})))), "");
  EXPECT_THAT(refusal(sum_of(chain(Op::Add, Float, 8), std::vector(8, dense(Float, {9})))),
              HasSubstr("needs 9 buffers"));
  EXPECT_THAT(refusal(sum_of(guarded_exp(), {strided(Float, {1 << 16, 1 << 15}, {1, 0})})),
              HasSubstr("2147483648 elements"));
  EXPECT_THAT(refusal(sum_of(chain(Op::Divide, Int64, 2), std::vector(2, dense(Int64, {5000})))),
              HasSubstr("loop iterations"));
}

TEST(GpuFusionLimits, RefusesChainsPastTheParametersOrIterationsOfADispatch) {
  const View view = dense(Int64, {9});
  const auto with_constants = [](Op op, int count) {
    Expression e;
    int value = e.input(0, Int64);
    for (int i = 0; i < count; ++i) value = e.binary(op, value, e.constant(Int64, 3 + i));
    return e;
  };
  const auto map = [&](const Expression& e) { return KernelSpec{MapPrimitive{e}, {view}, view}; };
  EXPECT_THAT(refusal(sum_of(with_constants(Op::Add, 70), {view})), HasSubstr("parameters"));
  EXPECT_EQ(refusal(map(with_constants(Op::Add, 120))), "");
  EXPECT_THAT(refusal(map(with_constants(Op::Add, 121))), HasSubstr("258 parameters"));
  EXPECT_THAT(refusal(map(with_constants(Op::Divide, 120))), HasSubstr("loop iterations"));
}

TEST(GpuFusionLimits, RefusesFloat64WithinAFusedMap) {
  const Expression expression = binary(Op::Add, Float, Double, Float);
  EXPECT_THAT(refusal(sum_of(expression, {dense(Float, {8}), dense(Double, {8})})),
              HasSubstr("no float64"));
  EXPECT_THAT(refusal(with_store(matmul(Float, 2, 2, 2), {expression, {8}, {dense(Double, {8})}})),
              HasSubstr("no float64"));
}

TEST(GpuFusionLimits, RefusesAConvolutionWhoseTermsMayBeCutToFit) {
  const KernelSpec spec{ConvolutionPrimitive{},
                        {dense(Float, {1, 64, 1, 1024, 1024}), dense(Float, {1, 64, 1, 3, 3})},
                        dense(Float, {1, 1, 1, 2, 2})};
  EXPECT_EQ(refusal(spec), "");
  EXPECT_THAT(refusal(with_store(spec, {guarded_exp(), {4}, {}})), HasSubstr("must fit a binding"));
}

}  // namespace
}  // namespace tercet::testing
