// A fused kernel gives the very bits of its two kernels run one after the other.
#include <string>
#include <vector>

#include "harness.hpp"
#include "neon/cpu_backend.hpp"
#include "support/every_device.hpp"

namespace tercet::testing {
namespace {

class CpuFusion : public EveryVectorUnit {};
INSTANTIATE_TEST_SUITE_P(, CpuFusion, ::testing::ValuesIn(vector_units()), vector_unit_name);

// Finite and of like size, so that a sum shows the order of its terms.
Operand random_operand(const TensorInfo& info, bool is_dense, Random& random) {
  Array values = random.values(info);
  if (kFloats.contains(info.type) && !random.one_in(8)) {
    for (std::int64_t i = 0; i < values.size(); ++i) {
      values.set(
          i, conformance::from_real(info.type, static_cast<double>(random.below(4001)) / 999 - 2));
    }
  }
  return {is_dense ? View::dense(info) : random.layout(info, true), values, random};
}

DataType random_type(const TypeSet& types, Random& random) {
  return random.one_in(2) ? DataType::Float : random.pick(types.members());
}

// The same elements in the same order, with some axes merged and some split.
Dims regrouped(const Dims& shape, Random& random) {
  Dims result{1};
  for (std::int64_t extent : shape) {
    const std::int64_t factor = 2 + random.below(3);
    if (extent % factor == 0 && random.one_in(2)) {
      result.back() *= factor;
      extent /= factor;
      if (result.size() < 4) result.push_back(1);
    }
    result.back() *= extent;
    if (result.size() < 4 && random.one_in(2)) result.push_back(1);
  }
  if (result.size() > 1 && result.back() == 1) result.erase(result.size() - 1);
  return result;
}

struct RandomMap {
  RandomMap(const Operand& first, Random& random) : inputs{first} {
    int value = expression.input(0, first.view.type);
    for (std::int64_t left = random.below(5); left > 0; --left) value = grow(value, random);
    expression.finish(value);
  }

  int source(DataType type, Random& random) {
    if (type != DataType::Bool && random.one_in(2)) {
      return expression.constant(type, conformance::from_real(type, 2.7));
    }
    inputs.push_back(random_operand({type, inputs[0].view.shape}, random.one_in(2), random));
    return expression.input(static_cast<int>(inputs.size()) - 1, type);
  }

  int grow(int x, Random& random) {
    const DataType type = expression.type_of(x);
    if (random.one_in(6)) return expression.cast(x, random_type(kNumbers, random));
    const ElementOpRow& row = element_ops()[random.below(std::ssize(element_ops()))];
    if (!row.types.contains(type)) return grow(x, random);
    const int result = row.arity() == 1 ? expression.unary(row.op, x)
                                        : expression.binary(row.op, x, source(type, random));
    if (expression.type_of(result) != DataType::Bool) return result;
    return expression.select(result, source(type, random), x);
  }

  Array run(Random& random) const {
    return run_whole(MapPrimitive{expression}, inputs,
                     {expression.result_type(), inputs[0].view.shape}, random);
  }

  Expression expression;
  std::vector<Operand> inputs;
};

std::vector<View> views_of(std::span<const Operand> operands) {
  std::vector<View> views;
  for (const Operand& operand : operands) views.push_back(operand.view);
  return views;
}

// The contiguous `values`, seen through `view`.
Operand viewed(const Array& values, const View& view, Random& random) {
  Operand operand(View::dense(values.info()), values, random);
  operand.view = view;
  return operand;
}

// Returns whether the back end fuses `spec`, whose output this sets.
bool expect_same_bits(KernelSpec spec, const std::vector<Operand>& inputs, const Array& expected,
                      Random& random) {
  spec.output = View::dense(expected.info());
  if (!make_cpu_backend(1)->supports(spec)) return false;
  EXPECT_TRUE(run_in_arena(spec, inputs, random) == expected);
  return true;
}

bool check_load(const Dims& shape, const Dims& order, int reduced_rank, Random& random) {
  const TensorInfo info{random_type(kNumbers, random), regrouped(shape, random)};
  const RandomMap map(random_operand(info, !random.one_in(3), random), random);
  const DataType type = map.expression.result_type();
  using enum Reduction;
  std::vector<Reduction> reductions{Sum, Sum, Product};
  if (kFloats.contains(type)) reductions.push_back(Mean);
  if (!kComplex.contains(type)) {
    reductions.insert(reductions.end(), {Min, Max});
    if (reduced_rank == 1) reductions.insert(reductions.end(), {ArgMin, ArgMax});
  }
  const ReducePrimitive reduce{random.pick(reductions), reduced_rank, random.one_in(2)};
  const bool gives_indices = reduce.reduction == ArgMin || reduce.reduction == ArgMax;

  const View terms = permuted(View::dense({type, shape}), order);
  const TensorInfo result{gives_indices ? DataType::Int64 : type,
                          terms.shape.slice(0, shape.size() - reduced_rank)};
  const Array expected =
      run_whole(reduce, {viewed(map.run(random), terms, random)}, result, random);
  const FusedMap load{map.expression, info.shape, views_of(map.inputs)};
  return expect_same_bits({reduce, {terms}, {}, load}, map.inputs, expected, random);
}

bool check_store(const Primitive& primitive, std::vector<Operand> operands, const Dims& shape,
                 Random& random) {
  const DataType type = operands[0].view.type;
  const Array product = run_whole(primitive, operands, {type, shape}, random);
  const Dims map_shape = regrouped(shape, random);
  const RandomMap map(viewed(product, View::dense({type, map_shape}), random), random);
  const Array result = map.run(random);
  const Array expected = viewed(result, View::dense({result.type(), shape}), random).read();

  const std::span others = std::span(map.inputs).subspan(1);
  const KernelSpec spec{
      primitive, views_of(operands), {}, {}, FusedMap{map.expression, map_shape, views_of(others)}};
  operands.insert(operands.end(), others.begin(), others.end());
  return expect_same_bits(spec, operands, expected, random);
}

// `check` tells whether its case was fused, which nearly all must be.
void for_each_seed(int all_seeds, bool (*check)(Random&)) {
  const int seeds = testing::seeds_to_try(all_seeds);
  int fused = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    fused += check(random) ? 1 : 0;
    if (::testing::Test::HasFailure()) return;
  }
  EXPECT_GE(fused, seeds * 3 / 4);
}

TEST_P(CpuFusion, ReductionsLoadThroughAnyMap) {
  for_each_seed(600, [](Random& random) {
    const Dims shape = random.shape(20000);
    Dims order;
    for (int axis = 0; axis < shape.size(); ++axis) {
      order.insert(static_cast<int>(random.below(axis + 1)), axis);
    }
    return check_load(shape, order, 1 + static_cast<int>(random.below(shape.size())), random);
  });
}

TEST_P(CpuFusion, LongReductionsLoadThroughAnyMap) {
  for_each_seed(16, [](Random& random) {
    const std::int64_t terms = 66000 + random.below(1000);
    return random.one_in(2) ? check_load({2, terms}, {0, 1}, 1, random)
                            : check_load({terms, 2}, {1, 0}, 1, random);
  });
}

TEST_P(CpuFusion, MatMulStoresThroughAnyMap) {
  for_each_seed(250, [](Random& random) {
    const DataType type = random_type(kFloats | kIntegers, random);
    const std::int64_t batch = 1 + random.below(2);
    const auto rows = random.pick<std::int64_t>({1, 3, 8, 13, 50});
    const auto columns = random.pick<std::int64_t>({1, 4, 17, 64, 128, 300, 512});
    const auto depth = random.pick<std::int64_t>({1, 5, 20, columns < 100 ? 300 : 33});
    const Operand a = random_operand({type, {batch, rows, depth}}, random.one_in(2), random);
    const Operand b = random_operand({type, {batch, depth, columns}}, random.one_in(2), random);
    return check_store(MatMulPrimitive{}, {a, b}, {batch, rows, columns}, random);
  });
}

TEST_P(CpuFusion, BlockedConvolutionStoresThroughAnyMap) {
  for_each_seed(150, [](Random& random) {
    const DataType type = random.one_in(3) ? DataType::Float16 : DataType::Float;
    const auto block = random.pick<std::int64_t>({4, 8, 16});
    const std::int64_t groups = 1 + random.below(3);
    const std::int64_t outputs = groups * random.pick<std::int64_t>({1, 14, 32});
    const std::int64_t images = 1 + random.below(2);
    const auto width = random.pick<std::int64_t>({1, 7, 20, 110});
    const std::int64_t height = 1 + random.below(6);
    const std::vector<Operand> operands{
        random_operand({type, {images, 1, 1, height, width, 4}}, true, random),
        random_operand({type, {outputs, 1, 1, 3, 3}}, false, random)};
    return check_store(BlockedConvolutionPrimitive{{.pads_begin = {0, 1, 1}, .groups = groups}},
                       operands, {images, (outputs + block - 1) / block, 1, height, width, block},
                       random);
  });
}

TEST_P(CpuFusion, ConvolutionStoresThroughAnyMap) {
  for_each_seed(200, [](Random& random) {
    const DataType type = random_type(kFloats, random);
    const std::int64_t groups = 1 + random.below(3);
    const auto inputs = random.pick<std::int64_t>({1, 3});  // One makes it depthwise.
    const std::int64_t outputs = groups * random.pick<std::int64_t>({1, 2, 14});
    const auto taps = random.pick<std::int64_t>({1, 3});
    const std::int64_t images = 1 + random.below(2);
    const auto width = random.pick<std::int64_t>({1, 7, 20, 64, 1100});
    const std::int64_t height = 1 + random.below(width > 100 ? 2 : 20);
    const ConvolutionPrimitive convolution{.pads_begin = {0, taps / 2, taps / 2}, .groups = groups};
    std::vector<Operand> operands{
        random_operand({type, {images, groups * inputs, 1, height, width}}, true, random),
        random_operand({type, {outputs, inputs, 1, taps, taps}}, false, random)};
    if (random.one_in(2)) operands.push_back(random_operand({type, {outputs}}, false, random));
    return check_store(convolution, operands, {images, outputs, 1, height, width}, random);
  });
}

TEST_P(CpuFusion, RefusesAMapThatCutsAcrossTheReductionsAxes) {
  Expression expression;
  expression.unary(ElementOp::Neg, expression.input(0, DataType::Float));
  const View padded{DataType::Float, {2, 3}, {4, 1}};
  const KernelSpec spec{ReducePrimitive{},
                        {View::dense({DataType::Float, {3, 2}})},
                        View::dense({DataType::Float, {3}}),
                        FusedMap{expression, padded.shape, {padded}}};
  EXPECT_EQ(make_cpu_backend(1)->supports(spec).code(), ErrorCode::Unsupported);
}

}  // namespace
}  // namespace tercet::testing
