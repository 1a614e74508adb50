#include <hwy/targets.h>

#include <cmath>
#include <string>
#include <vector>

#include "conformance/judge.hpp"
#include "harness.hpp"
#include "support/every_device.hpp"

namespace tercet::testing {
namespace {

using conformance::from_real;
using enum Reduction;

class CpuReduce : public EveryVectorUnit {};
INSTANTIATE_TEST_SUITE_P(, CpuReduce, ::testing::ValuesIn(vector_units()), vector_unit_name);

bool gives_index(Reduction reduction) { return reduction == ArgMin || reduction == ArgMax; }
bool is_arithmetic(Reduction reduction) {
  return reduction == Sum || reduction == Mean || reduction == Product;
}

// The public operator that reduces the last axes.
Operator operator_of(const ReducePrimitive& reduce, DataType output_type) {
  if (gives_index(reduce.reduction)) {
    return ArgMinMaxDescriptor{
        .function = reduce.reduction == ArgMin ? ArgMinMaxFunction::Min : ArgMinMaxFunction::Max,
        .output_type = output_type,
        .select_last_index = reduce.select_last_index};
  }
  Reduce op{static_cast<ReduceOp>(reduce.reduction)};
  for (int k = reduce.reduced_rank; k > 0; --k) op.axes.push_back(-k);
  return op;
}

// Many ties, and rare extremes and NaNs. Float products stay exact, and integer ones are not 0.
Array terms_for(Reduction reduction, const TensorInfo& info, std::int64_t length, Random& random) {
  const bool is_float = kFloats.contains(info.type);
  Array terms(info);
  const Array odd_ones = random.values({info.type, {256}});
  const double floor = random.pick<double>({-2, -1, 0, 60});
  for (std::int64_t i = 0; i < terms.size(); ++i) {
    const bool is_rare = random.one_in(length / 3 + 1);
    if (reduction == Product && is_float) {
      terms.set(i, from_real(info.type, is_rare ? 2 : random.one_in(2) ? -1 : 1));
    } else if (reduction == Product) {
      terms.set(i, odd_ones.bits(random.below(256)) | 1);
    } else if (is_rare && !(is_arithmetic(reduction) && is_float)) {
      terms.set(i, odd_ones.bits(random.below(256)));
    } else {
      const double value =
          floor + static_cast<double>(random.below(3)) * (is_arithmetic(reduction) ? 1.1 : 1);
      terms.set(i, from_real(info.type, value == 0 && random.one_in(2) ? -0.0 : value));
    }
  }
  return terms;
}

// A product's factors lie on the axes, so that it stays exact.
Array complex_terms_for(Reduction reduction, const TensorInfo& info, std::int64_t length,
                        Random& random) {
  Array parts = terms_for(reduction, Array(info).parts().info(), 2 * length, random);
  for (std::int64_t i = 0; reduction == Product && i < parts.size(); i += 2) {
    parts.set(i + random.below(2), 0);
  }
  return Array::from_parts(info, parts);
}

// The result is right, and has the same bits in any windows and on the narrowest vector unit.
void check(const ReducePrimitive& reduce, const Operand& input, Random& random) {
  const DataType index_type = random.one_in(2) ? DataType::Int32 : DataType::Int64;
  const TensorInfo info{gives_index(reduce.reduction) ? index_type : input.view.type,
                        input.view.shape.slice(0, input.view.rank() - reduce.reduced_rank)};
  const Operator op = operator_of(reduce, info.type);
  SCOPED_TRACE(std::string(name_of(op)) + " of " + to_string(input.view.info()) + " with strides " +
               to_string(input.view.strides) + " to " + to_string(info));

  const Operand output(View::dense(info), random.values(info), random);
  run_in_windows(reduce, {input}, output, random);
  EXPECT_EQ(conformance::Judge(op, {input.read()}).against_reference(output.read(), {}).failure,
            "");
  const Array result = output.read().parts();

  const std::int64_t unit = hwy::SupportedTargets();
  hwy::SetSupportedTargetsForTest(vector_units().front());
  const Array whole = run_whole(reduce, {input}, info, random).parts();
  hwy::SetSupportedTargetsForTest(unit);
  for (std::int64_t i = 0; i < whole.size(); ++i) {
    if (conformance::is_nan(whole.type(), whole.bits(i))) {
      ASSERT_TRUE(conformance::is_nan(whole.type(), result.bits(i))) << "output " << i;
    } else {
      ASSERT_EQ(result.bits(i), whole.bits(i)) << "output " << i;
    }
  }
}

void check_random_case(int seed, const Dims& shape) {
  SCOPED_TRACE("seed " + std::to_string(seed));
  Random random(seed);
  ReducePrimitive reduce{static_cast<Reduction>(seed % 7), 1, random.one_in(2)};
  if (!gives_index(reduce.reduction))
    reduce.reduced_rank += static_cast<int>(random.below(shape.size()));
  TypeSet types = is_arithmetic(reduce.reduction) ? kNumbers : kOrdered;
  if (reduce.reduction == Mean || random.one_in(4)) types = types & (kFloats | kComplex);
  const TensorInfo info{random.pick(types.members()), shape};
  const std::int64_t length =
      shape.slice(shape.size() - reduce.reduced_rank, shape.size()).product();
  const Array terms = (kComplex.contains(info.type) ? complex_terms_for : terms_for)(
      reduce.reduction, info, length, random);
  check(reduce, Operand(random.layout(info, reduce.reduction != Product), terms, random), random);
}

TEST_P(CpuReduce, IsRightForAnyLayoutAndWindows) {
  for (int seed = 0; seed < testing::seeds_to_try(2100) && !HasFailure(); ++seed) {
    check_random_case(seed, Random(~seed).shape(12000));
  }
}

TEST_P(CpuReduce, MergesTheChunksOfLongReductions) {
  const std::vector<Dims> shapes{{131075}, {3, 70001}, {2, 2, 65537}, {300, 500}, {40, 9000}};
  for (int seed = 0; seed < testing::seeds_to_try(35) && !HasFailure(); ++seed)
    check_random_case(seed, shapes[seed % 5]);
}

// The search takes a short cut if one lane of the strips holds the extreme, even more than once.
TEST_P(CpuReduce, FindsTheFirstOfTwoExtremesAtAnyDistance) {
  Random random(1);
  for (const std::int64_t length : {33, 96, 100, 530}) {
    Array terms({DataType::Float, {length, length}});
    for (std::int64_t row = 0; row < length; ++row) {
      for (std::int64_t i = 0; i < length; ++i) {
        const bool is_extreme = i == row || i == (row + 32 * (row % 4) + row % 7 / 6) % length;
        const float extreme = row % 5 == 0 ? (i == row ? -0.0F : 0.0F) : 1;
        terms.set(row * length + i, std::bit_cast<std::uint32_t>(is_extreme ? extreme : -1));
      }
    }
    check({ArgMax, 1, false}, Operand(View::dense(terms.info()), terms, random), random);
  }
}

// Adding equal terms one after another has an error that grows with n, not with its square root.
TEST_P(CpuReduce, SumsOfEqualTermsStayWithinTheBound) {
  Random random(1);
  Array tenth({DataType::Float, {1}});
  tenth.set(0, from_real(DataType::Float, 0.1));
  for (const View& view : {View::dense({DataType::Float, {1000000}}),
                           permuted(View::dense({DataType::Float, {70000, 16}}), {1, 0})}) {
    const Array terms = tenth.gather({view.shape, Dims::filled(view.rank(), 0)});
    check({Sum}, Operand(view, terms, random), random);
  }
}

TEST_P(CpuReduce, SumOfNegativeZerosIsPositiveAsInNumPy) {
  Random random(2);
  for (const std::int64_t length : {1, 31, 32, 33, 256, 16384, 16385}) {
    Array zeros({DataType::Float, {length}});
    for (std::int64_t i = 0; i < length; ++i) zeros.set(i, from_real(DataType::Float, -0.0));
    const Operand input(View::dense(zeros.info()), zeros, random);
    const Array sum = run_whole(ReducePrimitive{Sum}, {input}, {DataType::Float, {}}, random);
    EXPECT_FALSE(std::signbit(sum.real(0))) << length;
  }
}

}  // namespace
}  // namespace tercet::testing
