// Copies, fills and selects of the types that a GPU only moves. Every byte must be as expected, NaN
// payloads included.
#include <algorithm>
#include <cstring>

#include "core/tensor/types.hpp"
#include "harness.hpp"

namespace tercet::testing {
namespace {

using enum DataType;

TERCET_GPU_SUITE(GpuMove, gpu_apis());

constexpr TypeSet kMovedTypes = kComplex | TypeSet{Double};

std::size_t byte_offset(const View& view, std::int64_t number) {
  std::int64_t index = view.offset;
  for (int axis = view.rank() - 1; axis >= 0; --axis) {
    index += number % view.shape[axis] * view.strides[axis];
    number /= view.shape[axis];
  }
  return index * size_of(view.type);
}

// The bytes of element `number` of instruction `value`, a move or an integer's cast to bool.
Bytes moved_element(const KernelSpec& spec, const std::vector<Bytes>& inputs, int value,
                    std::int64_t number) {
  const Instruction& step = std::get<MapPrimitive>(spec.primitive).expression.instructions()[value];
  if (step.op == ElementOp::Select) {
    const bool is_true = moved_element(spec, inputs, step.operands[0], number)[0] != std::byte{0};
    return moved_element(spec, inputs, step.operands[is_true ? 1 : 2], number);
  }
  if (step.op == ElementOp::Cast) {
    const Bytes integer = moved_element(spec, inputs, step.operands[0], number);
    return {integer == Bytes(integer.size()) ? std::byte{0} : std::byte{1}};
  }
  Bytes element(size_of(step.type));
  if (step.op == ElementOp::Constant) {
    std::memcpy(element.data(), &step.immediate, size_of(real_type_of(step.type)));
  } else {
    const std::size_t at = byte_offset(spec.inputs[step.immediate], number);
    std::memcpy(element.data(), &inputs[step.immediate][at], element.size());
  }
  return element;
}

std::uint64_t bits_or_condition(DataType type, Random& random) {
  return type == Bool ? random() % 2 * random() : awkward_bits(type, random);
}

::testing::AssertionResult moves_exactly(Backend& backend, const KernelSpec& spec, Random& random,
                                         bool in_place = false) {
  std::vector<Bytes> inputs(spec.inputs.size());
  std::transform(spec.inputs.begin(), spec.inputs.end(), inputs.begin(),
                 [&](const View& view) { return random_buffer(view, bits_or_condition, random); });
  Bytes wanted = in_place ? inputs[0] : random_buffer(spec.output, awkward_bits, random);
  const Bytes got = output_on(backend, spec, inputs, wanted, in_place);
  if (got != output_on(neon(), spec, inputs, wanted, in_place))
    return ::testing::AssertionFailure() << "NEON moves other bytes, for:" << describe(spec);

  const Expression& expression = std::get<MapPrimitive>(spec.primitive).expression;
  const int result = static_cast<int>(expression.instructions().size()) - 1;
  for (std::int64_t number = 0; number < spec.output.size(); ++number) {
    const Bytes element = moved_element(spec, inputs, result, number);
    std::memcpy(&wanted[byte_offset(spec.output, number)], element.data(), element.size());
  }
  if (got == wanted) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << "byte " << std::mismatch(got.begin(), got.end(), wanted.begin()).first - got.begin()
         << " of the buffer is wrong, for:" << describe(spec);
}

TEST_P(GpuMove, CopiesBetweenAnyViews) {
  for (const DataType type : kMovedTypes.members()) {
    for (int trial = 0; trial < 15; ++trial) {
      const Dims shape = random_shape(random());
      const View x = random_view(type, shape, random(), true);
      const View output = random_view(type, shape, random(), false);
      ASSERT_TRUE(moves_exactly(tiny_gpu(), coalesced(cast_spec(x, output)), random()));
    }
  }
}

TEST_P(GpuMove, SelectsBetweenAnyViews) {
  for (const DataType type : kMovedTypes.members()) {
    for (int trial = 0; trial < 15; ++trial) {
      const Dims shape = random_shape(random());
      const View condition = random_view(Bool, shape, random(), true);
      const View x = random_view(type, shape, random(), true);
      const View y = random_view(type, shape, random(), true);
      const View output = random_view(type, shape, random(), false);
      ASSERT_TRUE(
          moves_exactly(tiny_gpu(), coalesced(select_spec(condition, x, y, output)), random()));
    }
  }
}

TEST_P(GpuMove, FillsTheRealPartAndZeroesTheImaginary) {
  for (const DataType type : kMovedTypes.members()) {
    for (int trial = 0; trial < 6; ++trial) {
      Expression e;
      e.finish(e.constant(type, element_bits(type, trial == 0 ? -0.0 : trial / 7.0)));
      const View output = random_view(type, random_shape(random()), random(), false);
      ASSERT_TRUE(moves_exactly(tiny_gpu(), coalesced({MapPrimitive{e}, {}, output}), random()));
    }
  }
}

TEST_P(GpuMove, ReplacesElementsInPlace) {
  for (const DataType type : kMovedTypes.members()) {
    Expression e;
    const int x = e.input(0, type);
    const int keeps = e.input(1, Bool);
    e.finish(e.select(keeps, x, e.constant(type, element_bits(type, 0.1))));
    for (int trial = 0; trial < 6; ++trial) {
      const View view = random_view(type, random_shape(random()), random(), false);
      const View mask = random_view(Bool, view.shape, random(), true);
      const KernelSpec spec = coalesced({MapPrimitive{e}, {view, mask}, view});
      ASSERT_TRUE(moves_exactly(tiny_gpu(), spec, random(), true));
    }
  }
}

TEST_P(GpuMove, TakesOneElementAndRankEight) {
  const View one = dense(Complex128, {1}, 3);
  EXPECT_TRUE(moves_exactly(tiny_gpu(), cast_spec(one, one), random()));
  const View reversed =
      permuted(dense(Complex128, {5, 2, 3, 2, 3, 2, 3, 2}), {7, 6, 5, 4, 3, 2, 1, 0});
  EXPECT_TRUE(
      moves_exactly(tiny_gpu(), cast_spec(reversed, dense(Complex128, reversed.shape)), random()));
}

TEST_P(GpuMove, AConditionMayBeComputedFromOtherTypes) {
  const Dims shape{3000};
  Expression e;
  const int narrow = e.cast(e.input(0, Int16), Bool);
  const int wide = e.cast(e.input(1, Int64), Bool);
  const int z = e.input(2, Complex128);
  const int inner = e.select(narrow, z, e.constant(Complex128, element_bits(Complex128, 0.1)));
  e.finish(e.select(wide, inner, z));
  const KernelSpec spec{MapPrimitive{e},
                        {dense(Int16, shape, 1), dense(Int64, shape), dense(Complex128, shape)},
                        dense(Complex128, shape, 3)};
  EXPECT_TRUE(moves_exactly(tiny_gpu(), spec, random()));
}

}  // namespace
}  // namespace tercet::testing
