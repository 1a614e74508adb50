#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>
#include <string>
#include <vector>

#include "conformance/judge.hpp"
#include "harness.hpp"
#include "support/every_device.hpp"

namespace tercet::testing {
namespace {

class CpuMap : public EveryVectorUnit {};
INSTANTIATE_TEST_SUITE_P(, CpuMap, ::testing::ValuesIn(vector_units()), vector_unit_name);

int append(Expression& expression, const Operator& op, const std::vector<int>& x) {
  if (const auto* cast = std::get_if<Cast>(&op)) return expression.cast(x[0], cast->to);
  if (const auto* unary = std::get_if<Unary>(&op))
    return expression.unary(row_of(unary->op).op, x[0]);
  if (const auto* activation = std::get_if<Activation>(&op)) {
    return expression.unary(row_of(activation->op).op, x[0]);
  }
  if (const auto* binary = std::get_if<Binary>(&op)) {
    return expression.binary(row_of(binary->op).op, x[0], x[1]);
  }
  return std::holds_alternative<Where>(op) ? expression.select(x[0], x[1], x[2]) : x[0];
}

// One operator on contiguous operands, which must agree with the scalar reference.
Array run_alone(const Operator& op, const std::vector<Array>& arrays, Random& random) {
  Expression expression;
  std::vector<int> values;
  std::vector<Operand> inputs;
  for (const Array& array : arrays) {
    values.push_back(expression.input(static_cast<int>(inputs.size()), array.type()));
    inputs.emplace_back(View::dense(array.info()), array, random);
  }
  expression.finish(append(expression, op, values));
  Array result = run_whole(MapPrimitive{expression}, inputs,
                           {expression.result_type(), arrays[0].shape()}, random);
  EXPECT_EQ(conformance::Judge(op, arrays).against_reference(result, {}).failure, "")
      << expression.name() << " of " << to_string(arrays.back().type()) << " to "
      << to_string(result.type());
  return result;
}

// Grows a random expression, and computes each of its values alone as it goes.
class Chain {
 public:
  Chain(const Dims& shape, Random& random) : shape_(shape), random_(random) {
    add_source(random.pick(kFixedSize.members()));
  }

  void grow() {
    const Value& x = values_.back();
    const DataType type = x.array.type();
    const std::size_t last = values_.size() - 1;
    if (random_.one_in(5)) {
      apply(Cast{random_.pick(kFixedSize.members())}, {last});
    } else if (random_.one_in(5)) {
      apply(Where{}, {find(DataType::Bool), last, find(type)});
    } else if (const ElementOpRow& row = random_row(type); row.arity() == 2) {
      apply(row.descriptor(), {find(type), last});
    } else {
      apply(row.descriptor(), {last});
    }
  }

  MapPrimitive finish() {
    apply(Copy{}, {values_.size() - 1});
    expression_.finish(values_.back().number);
    return {expression_};
  }

  const std::vector<Operand>& inputs() const { return inputs_; }
  const Array& result() const { return values_.back().array; }

 private:
  struct Value {
    int number;
    Array array;
  };

  const ElementOpRow& random_row(DataType type) {
    while (true) {
      const ElementOpRow& row = element_ops()[random_.below(std::ssize(element_ops()))];
      if (row.types.contains(type)) return row;
    }
  }

  // An earlier value of `type`, or a new one.
  std::size_t find(DataType type) {
    for (std::size_t index = 0; index < values_.size(); ++index) {
      if (values_[index].array.type() == type && random_.one_in(3)) return index;
    }
    add_source(type);
    return values_.size() - 1;
  }

  void add_source(DataType type) {
    const TensorInfo info{type, shape_};
    if (type != DataType::Bool && random_.one_in(6)) {
      const conformance::Bits bits = random_.values({real_type_of(type), {1}}).bits(0);
      Array scalar({type, {1}});  // A constant has no imaginary part.
      std::memcpy(scalar.bytes().data(), &bits, size_of(real_type_of(type)));
      values_.push_back({expression_.constant(type, bits),
                         scalar.gather({shape_, Dims::filled(shape_.size(), 0)})});
      return;
    }
    const int number = expression_.input(static_cast<int>(inputs_.size()), type);
    inputs_.emplace_back(random_.layout(info, true), random_.values(info), random_);
    values_.push_back({number, inputs_.back().read()});
  }

  void apply(const Operator& op, const std::vector<std::size_t>& operands) {
    std::vector<int> numbers;
    std::vector<Array> arrays;
    for (const std::size_t operand : operands) {
      numbers.push_back(values_[operand].number);
      arrays.push_back(values_[operand].array);
    }
    values_.push_back({append(expression_, op, numbers), run_alone(op, arrays, random_)});
  }

  Dims shape_;
  Random& random_;
  Expression expression_;
  std::vector<Operand> inputs_;
  std::vector<Value> values_;
};

// Which of two NaN operands a product passes on is up to the compiler.
Array with_one_nan(Array x) {
  for (std::int64_t i = 0; i < x.size(); ++i) {
    if (std::isnan(x.real(i))) x.set(i, conformance::from_real(x.type(), NAN));
  }
  return x;
}

Array with_one_complex_nan(const Array& x) {
  return kComplex.contains(x.type()) ? with_one_nan(x.parts()) : x;
}

void expect_chain_equals_its_steps(int seed, int operators, std::int64_t max_elements) {
  SCOPED_TRACE("seed " + std::to_string(seed));
  Random random(seed);
  Chain chain(random.shape(max_elements), random);
  for (int k = 0; k < operators; ++k) chain.grow();
  const MapPrimitive map = chain.finish();
  const TensorInfo info = chain.result().info();
  const Operand output(random.layout(info, false), random.values(info), random);
  run_in_windows(map, chain.inputs(), output, random);
  EXPECT_TRUE(with_one_complex_nan(output.read()) == with_one_complex_nan(chain.result()))
      << map.expression.name() << " " << to_string(info);
}

TEST_P(CpuMap, EveryOperatorIsRightAroundEveryVectorLength) {
  Random random(1);
  for (const ElementOpRow& row : element_ops()) {
    for (const DataType type : (row.types & kFixedSize).members()) {
      for (const std::int64_t count : {1, 15, 16, 33, 64, 1027}) {
        std::vector<Array> operands(row.arity());
        for (Array& operand : operands) operand = random.values({type, {count}});
        run_alone(row.descriptor(), operands, random);
      }
    }
  }
}

TEST_P(CpuMap, EveryCastRoundsOnceSaturatesOrWraps) {
  Random random(2);
  for (const DataType from : kFixedSize.members()) {
    const Array values = random.values({from, {5003}});
    for (const DataType to : kFixedSize.members()) run_alone(Cast{to}, {values}, random);
  }
}

// Rounding to float32 first would land on the tie, even where float32 is subnormal.
TEST_P(CpuMap, Float64RoundsOnceBesideEveryTieOfAHalfFloat) {
  Random random(4);
  for (const DataType type : kHalfFloats.members()) {
    const auto finite = static_cast<std::int64_t>(conformance::from_real(type, INFINITY));
    Array values({DataType::Double, {3 * finite}});
    for (std::int64_t bits = 0; bits < finite; ++bits) {
      const double value = conformance::to_real(type, bits);
      const std::int64_t lower = std::min(bits, finite - 2);
      const double gap = conformance::to_real(type, lower + 1) - conformance::to_real(type, lower);
      const conformance::Bits tie = conformance::from_real(DataType::Double, value + gap / 2);
      for (int k = 0; k < 3; ++k) values.set(3 * bits + k, tie + k - 1);
    }
    run_alone(Cast{type}, {values}, random);
  }
}

TEST_P(CpuMap, DividesAllPairsOfBytes) {
  Random random(3);
  for (const DataType type : {DataType::Int8, DataType::Uint8}) {
    Array dividends({type, {65536}});
    Array divisors = dividends;
    for (std::int64_t pair = 0; pair < dividends.size(); ++pair) {
      dividends.set(pair, pair >> 8);
      divisors.set(pair, pair);
    }
    run_alone(Binary{BinaryOp::Divide}, {dividends, divisors}, random);
  }
}

TEST_P(CpuMap, CopiesBetweenAnyLayoutsInAnyWindows) {
  for (int seed = 0; seed < testing::seeds_to_try(600) && !HasFailure(); ++seed) {
    expect_chain_equals_its_steps(seed, 0, 8000);
  }
}

TEST_P(CpuMap, ChainEqualsItsOperatorsRunOneByOne) {
  for (int seed = 0; seed < testing::seeds_to_try(400) && !HasFailure(); ++seed) {
    expect_chain_equals_its_steps(seed, 1 + seed % 8, 6000);
  }
}

TEST_P(CpuMap, LongChainsReuseTheirWorkingMemorySafely) {
  for (int seed = 0; seed < 10 && !HasFailure(); ++seed) {
    expect_chain_equals_its_steps(seed, 60, 2000);
  }
}

// Such a chain stays in registers, where the operators alone read their constants from tensors.
TEST_P(CpuMap, ChainWithConstantsEqualsItsOperatorsRunOneByOne) {
  using enum BinaryOp;
  for (int seed = 0; seed < testing::seeds_to_try(300) && !HasFailure(); ++seed) {
    Random random(seed);
    const TensorInfo info{DataType::Float, {1 + random.below(700)}};
    const Operand x(View::dense(info), random.values(info), random);
    Array expected = x.read();
    Expression expression;
    int value = expression.input(0, info.type);
    for (int k = 0; k <= seed % 6; ++k) {
      const Binary op{random.pick<BinaryOp>({Add, Subtract, Multiply, Divide, Minimum, Maximum})};
      const Array scalar = random.values({info.type, {1}});
      std::vector<int> operands{value, expression.constant(info.type, scalar.bits(0))};
      std::vector<Array> arrays{expected, scalar.gather({info.shape, {0}})};
      if (random.one_in(2)) {
        std::swap(operands[0], operands[1]);
        std::swap(arrays[0], arrays[1]);
      }
      value = append(expression, op, operands);
      expected = run_alone(op, arrays, random);
    }
    expression.finish(value);
    run_in_windows(MapPrimitive{expression}, {x}, x, random);
    EXPECT_TRUE(x.read() == expected) << "seed " << seed;
  }
}

TEST_P(CpuMap, QuantizingByAScaleOfTheRunEqualsItsOperatorsRunOneByOne) {
  for (int seed = 0; seed < testing::seeds_to_try(200) && !HasFailure(); ++seed) {
    Random random(seed);
    const TensorInfo info{DataType::Float, {1 + random.below(700)}};
    const auto type = random.pick<DataType>({DataType::Int8, DataType::Uint8});
    const auto uniform = [&](const Array& one) {
      return Operand({one.type(), info.shape, {0}}, one.gather({info.shape, {0}}), random);
    };
    const std::vector inputs{Operand(View::dense(info), random.values(info), random),
                             uniform(random.values({info.type, {1}})),
                             uniform(random.values({type, {1}}))};
    const Binary divide{BinaryOp::DivideRounded};
    const Binary add{BinaryOp::Add};
    const Array quotient = run_alone(divide, {inputs[0].read(), inputs[1].read()}, random);
    const Array offset = run_alone(Cast{info.type}, {inputs[2].read()}, random);
    const Array wanted =
        run_alone(Cast{type}, {run_alone(add, {quotient, offset}, random)}, random);

    Expression all;
    const int divided = append(all, divide, {all.input(0, info.type), all.input(1, info.type)});
    all.finish(
        all.cast(append(all, add, {divided, all.cast(all.input(2, type), info.type)}), type));
    EXPECT_TRUE(run_whole(MapPrimitive{all}, inputs, {type, info.shape}, random) == wanted) << seed;
  }
}

// The first divisor makes it a GELU, which has a function of its own.
TEST_P(CpuMap, GeluWrittenOutEqualsItsOperatorsRunOneByOne) {
  using enum BinaryOp;
  Random random(6);
  const TensorInfo info{DataType::Float, {5003}};
  const Operand x(View::dense(info), random.values(info), random);
  for (const float divisor : {std::numbers::sqrt2_v<float>, 1.414F}) {
    Expression all;
    const int input = all.input(0, info.type);
    int value = input;
    Array wanted = x.read();
    const auto apply = [&](BinaryOp op, int operand, const Array& values) {
      value = append(all, Binary{op}, {value, operand});
      wanted = run_alone(Binary{op}, {wanted, values}, random);
    };
    const auto apply_number = [&](BinaryOp op, float number) {
      Array one({info.type, {1}});
      one.set(0, std::bit_cast<std::uint32_t>(number));
      apply(op, all.constant(info.type, one.bits(0)), one.gather({info.shape, {0}}));
    };
    apply_number(Divide, divisor);
    value = all.unary(ElementOp::Erf, value);
    wanted = run_alone(Unary{UnaryOp::Erf}, {wanted}, random);
    apply_number(Add, 1);
    apply(Multiply, input, x.read());
    apply_number(Multiply, 0.5F);
    all.finish(value);
    EXPECT_TRUE(with_one_nan(run_whole(MapPrimitive{all}, {x}, info, random)) ==
                with_one_nan(wanted))
        << divisor;
  }
}

TEST_P(CpuMap, GathersRowByRowForAnOutputWithGaps) {
  Random random(5);
  const TensorInfo info{DataType::Float, {6, 128}};
  const Operand x({info.type, info.shape, {130, 1}}, random.values(info), random);
  const Operand output({info.type, info.shape, {256, 2}}, Array(info), random);
  Expression expression;
  int value = expression.input(0, info.type);
  for (const ElementOp op : {ElementOp::Exp, ElementOp::Floor, ElementOp::Sqrt}) {
    value = expression.unary(op, value);
  }
  const Operand dense(View::dense(info), x.read(), random);
  run_in_windows(MapPrimitive{expression}, {x}, output, random);
  EXPECT_TRUE(output.read() == run_whole(MapPrimitive{expression}, {dense}, info, random));
}

TEST_P(CpuMap, WorksInPlace) {
  for (int seed = 0; seed < testing::seeds_to_try(200) && !HasFailure(); ++seed) {
    Random random(seed);
    const TensorInfo info{random.pick(kNumbers.members()), random.shape(4000)};
    const Operand x(random.layout(info, false), random.values(info), random);
    const Operand y(random.layout(info, true), random.values(info), random);
    const Array expected = run_alone(Binary{BinaryOp::Subtract}, {x.read(), y.read()}, random);

    Expression expression;
    const int minuend = expression.input(0, info.type);
    expression.binary(ElementOp::Subtract, minuend, expression.input(1, info.type));
    run_in_windows(MapPrimitive{expression}, {x, y}, x, random);
    EXPECT_TRUE(x.read() == expected) << "seed " << seed;
  }
}

}  // namespace
}  // namespace tercet::testing
