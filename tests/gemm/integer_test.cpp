// Products of 8-bit integers: each multiply-add loop, and the weights that a session packs.
#include <gmock/gmock.h>

#if defined(__aarch64__)
#include <asm/hwcap.h>
#include <sys/auxv.h>
#endif

#include <cmath>
#include <cstdlib>

#include "conformance/cases/fills.hpp"
#include "conformance/reference/reference.hpp"
#include "products.hpp"
#include "support/every_device.hpp"
#include "support/tensors.hpp"
#include "support/vector_targets.hpp"

namespace tercet::testing {
namespace {

using conformance::Array;
using ::testing::HasSubstr;
using Tensors = std::vector<Tensor>;
using enum DataType;

std::string instruction_in_use() {
  const Tensor bytes = Tensor::empty({Int8, {4, 4}});
  const Tensor zero = Tensor::empty({Int8, {}});
  Tensor sums;
  return configure(IntegerMatMul{}, {bytes, bytes, zero, zero}, sums).name();
}

std::string best_instruction() {
#if defined(__aarch64__)
  if ((getauxval(AT_HWCAP2) & HWCAP2_I8MM) != 0) return "smmla";
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0 ? "sdot" : "smlal";
#else
  const bool has_avx512 = (hwy::SupportedTargets() & HWY_AVX3) != 0;
  return has_avx512 && __builtin_cpu_supports("avx512vnni") ? "vnni" : "pmaddwd";
#endif
}

TEST(IntegerProducts, TheBestInstructionIsUsed) {
  on_each_target([] { EXPECT_THAT(instruction_in_use(), HasSubstr(best_instruction())); });
  // Set for an emulated processor, so that its run cannot quietly test another loop.
  if (const char* wanted = std::getenv("TERCET_TEST_INSTRUCTION")) {
    EXPECT_THAT(instruction_in_use(), HasSubstr(wanted));
  }
}

// The conformance test runs these too, but on only one kind of Arm processor.
TEST(IntegerProducts, ConformanceCasesAreExact) {
  int count = 0;
  for (const Case& each : conformance::all_cases()) {
    if (!each.name.starts_with("integer_")) continue;
    expect_exact(each, {});
    ++count;
  }
  EXPECT_GT(count, 100);
}

Case with_zero_points(const Operator& op, Random& random, const std::array<Dims, 4>& shapes) {
  const std::array types{random.one_in(2) ? Int8 : Uint8, random.one_in(2) ? Int8 : Uint8};
  Case made{to_string(shapes[0]) + " by " + to_string(shapes[1]), op, {}};
  for (const Dims& shape : shapes)
    made.inputs.push_back(factor(types[made.inputs.size() % 2], shape));
  return made;
}

Case random_integer_convolution(Random& random, std::int64_t most_channels) {
  const Case model = random_convolution(random, Int8, most_channels);
  const Dims& weights = model.inputs[1].info.shape;
  Case made = with_zero_points(IntegerConvolution{std::get<Convolution>(model.op)}, random,
                               {model.inputs[0].info.shape, weights, {}, {weights[0]}});
  for (const int i : {0, 1}) made.inputs[i].spacing = model.inputs[i].spacing;
  return made;
}

TEST(IntegerProducts, EveryRegisterTileIsExact) {
  Random random("tiles");
  for (std::int64_t rows = 1; rows <= 7; ++rows) {
    for (const std::int64_t columns : {3, 8, 11, 16, 29, 47, 64}) {
      const Case tested = with_zero_points(IntegerMatMul{}, random,
                                           {{{rows, 27}, {27, columns}, {rows, 1}, {columns}}});
      on_each_target([&] { expect_exact(tested, {}); });
    }
  }
}

// With input `constant` as a session's weight, which lies transposed, and with a fused store.
void expect_exact_in_session(const Case& tested, int constant, const SessionOptions& options) {
  SCOPED_TRACE(tested.name);
  const std::vector<Array> arrays = tested.make_inputs();
  Tensors inputs;
  for (const Array& array : arrays) inputs.push_back(array.to_tensor());
  inputs[constant] = transpose(copy(transpose(inputs[constant])));
  const auto halved = [](const Tensor& sums) { return cast(sums, Float) * 0.5; };
  const auto layer = [&](const Tensor& x) {
    Tensors operands = inputs;
    operands[1 - constant] = x;
    return halved(compute(tested.op, operands));
  };
  const Tensor& x = inputs[1 - constant];
  Session session(Graph::capture(layer, {x.info()}), options);
  const Tensor sums = conformance::reference(tested.op, arrays).values.to_tensor();
  EXPECT_TRUE(same_bits(session.run(Tensors{x}).at(0).to(Device()), halved(sums)));
}

// A micro-kernel takes these maps in its store, and must leave their near misses to the general
// one.
TEST(IntegerProducts, FusedRequantizationHasTheBitsOfItsSteps) {
  const auto number = [](double value, DataType type = Float) {
    return cast(Tensor::from({value}, {}), type);
  };
  const auto floats = [](const Tensor& sums) { return cast(sums, Float); };
  using Map = std::function<Tensor(const Tensor& sums, const Tensor& terms)>;
  const std::vector<Map> maps{
      [&](const Tensor& sums, const Tensor& terms) {
        return quantize(clip(floats(sums) * (terms * 1e-4) + terms, -1, 6), number(0.07),
                        number(9, Uint8));
      },
      [&](const Tensor& sums, const Tensor& terms) {  // Many ties.
        return cast(round(floats(sums + cast(terms * 99, Int32)) * 0.5) + -7, Int8);
      },
      [&](const Tensor& sums, const Tensor& terms) {  // NaN and infinity.
        return quantize(relu(floats(sums) * (sqrt(terms) / floor(terms))), number(999),
                        number(-5, Int8));
      },
      [&](const Tensor& sums, const Tensor& terms) {
        return quantize(floats(sums) * terms, number(-99), number(0, Int8));
      },
      [&](const Tensor& sums, const Tensor& terms) {
        return cast(round(floats(sums) * terms * 0.01) + 0.5, Uint8);
      },
      [&](const Tensor& sums, const Tensor& terms) { return cast(floats(sums) * terms, Int8); }};

  const auto check = [&](const auto& product, const Tensor& x, const Dims& terms) {
    for (std::size_t i = 0; i < maps.size(); ++i) {
      const auto layer = [&](const Tensor& input) {
        return maps[i](product(input), noise(terms, 3));
      };
      on_each_target([&] {
        EXPECT_TRUE(
            same_bits(Session(Graph::capture(layer, {x.info()})).run(Tensors{x}).at(0), layer(x)))
            << "map " << i << " of " << to_string(x.shape()) << ", terms " << to_string(terms);
      });
    }
  };
  const auto bytes = [](const Dims& shape, unsigned seed) {
    return cast(noise(shape, seed) * 9, Int8);
  };
  const auto dense = [&](const Tensor& x) { return integer_matmul(x, bytes({5, 131}, 1)); };
  for (const Dims& terms : {Dims{}, Dims{131}, Dims{70, 1}, Dims{2, 1, 1}, Dims{2, 1, 131}}) {
    check(dense, bytes({2, 70, 5}, 2), terms);
  }
  for (const std::int64_t groups : {1, 4}) {
    const auto convolved = [&](const Tensor& x) {
      return integer_convolution(x, bytes({4, 4 / groups, 2, 2}, 1), {}, {}, {.groups = groups});
    };
    for (const std::int64_t width : {2, 4, 22})
      check(convolved, bytes({2, 4, 4, width}, 2), {4, 1, 1});
    check(convolved, bytes({1, 4, 4, 22}, 2), {3, 1});  // Terms that differ within a plane.
  }
  const auto scaled = [&](const Tensor& x) { return integer_matmul(x, bytes({3, 15}, 1)); };
  check(scaled, bytes({400, 3}, 2), {});  // Rows that make several long lines.
}

// It multiplies by the reciprocal, and must still round as the division does.
TEST(IntegerProducts, FusedRequantizationDividesExactlyBesideEachTie) {
  Random random("ties");
  const Tensor x = cast(counting({1, 1}), Int8);
  for (int i = 0; i < 40; ++i) {
    const double significand = i < 2 ? 2 - 0x1p-23 : random.between(1, 2);
    const auto divisor = static_cast<float>(std::ldexp(significand, 4 * i - 80));
    std::vector<float> values;
    for (int whole = -130; whole < 130; ++whole) {
      const float tie = (static_cast<float>(whole) + 0.5F) * divisor;
      values.insert(values.end(),
                    {std::nextafter(tie, -INFINITY), tie, std::nextafter(tie, INFINITY)});
    }
    const Tensor biases = Tensor::from(values, {std::ssize(values)});
    const auto layer = [&](const Tensor& zero) {
      const Tensor sums = integer_matmul(zero, cast(counting({1, biases.size()}), Int8));
      return quantize(cast(sums, Float) + biases, Tensor::from({divisor}, {}),
                      Tensor::from<std::int8_t>({1}, {}));
    };
    on_each_target([&] {
      EXPECT_TRUE(same_bits(Session(Graph::capture(layer, {x})).run(Tensors{x}).at(0), layer(x)))
          << divisor;
    });
  }
}

// Then the sums start from the one term that is left, and some inputs are read where they lie.
TEST(IntegerProducts, WeightsWithoutAZeroPointGiveTheSameSums) {
  Random random("symmetric");
  const auto check = [&](const Operator& op, const std::array<Dims, 4>& shapes, int constant) {
    for (const DataType type : {Int8, Uint8}) {
      Case tested = with_zero_points(op, random, shapes);
      for (const int i : {0, 1, 2, 3}) tested.inputs[i].info.type = i % 2 == constant ? Int8 : type;
      tested.inputs[2 + constant].fill = conformance::cycle({0});
      on_each_target([&] { expect_exact_in_session(tested, constant, {.device = "cpu"}); });
    }
  };
  for (const std::int64_t depth : {27, 1088}) {
    for (const int constant : {0, 1})
      check(IntegerMatMul{}, {{{13, depth}, {depth, 70}, {}, {}}}, constant);
  }
  check(IntegerMatMul{}, {{{13, 32}, {32, 70}, {13, 1}, {}}}, 1);
  check(IntegerConvolution{{.pads_begin = {1, 1}, .pads_end = {1, 1}}},
        {{{2, 121, 5, 6}, {13, 121, 3, 3}, {}, {13}}}, 1);
}

// With whole units of depth in its channels, x may be read where it lies.
TEST(IntegerProducts, ConvolutionsOfWholeUnitsAreExact) {
  Random random("channel words");
  const auto check = [](const Case& tested) {
    on_each_target([&] { expect_exact_in_session(tested, 1, {.device = "cpu"}); });
  };
  for (int i = 0; i < 40; ++i) {
    Case tested = random_integer_convolution(random, 3);
    for (const int input : {0, 1}) tested.inputs[input].info.shape[1] *= 4;
    check(tested);
  }
  // More than one tile of pixels, and more than one block of depth.
  const IntegerConvolution padded{{.pads_begin = {1, 1}, .pads_end = {1, 1}}};
  check(with_zero_points(padded, random, {{{2, 8, 17, 19}, {7, 8, 3, 3}, {}, {7}}}));
  check(with_zero_points(padded, random, {{{1, 132, 8, 8}, {5, 132, 3, 3}, {}, {}}}));
}

// Only weights that are still bytes without their zero point can go to sdot.
TEST(IntegerProducts, DepthwiseConvolutionsWithSymmetricWeightsAreExact) {
  Random random("symmetric depthwise");
  const auto check = [](Case tested) {
    tested.inputs[3].fill = conformance::cycle({tested.inputs[3].info.type == Int8 ? 0U : 128U});
    on_each_target([&] { expect_exact(tested, {}); });
  };
  for (int i = 0; i < 40; ++i) check(random_integer_convolution(random, 1));
  for (const std::int64_t taps : {3, 5, 7}) {
    for (const std::int64_t stride : {1, 2}) {
      const IntegerConvolution op{{{stride, stride}, {}, {1, 1}, {1, 1}, 3}};
      check(with_zero_points(op, random, {{{1, 3, 9, 23}, {3, 1, taps, taps}, {}, {3}}}));
    }
  }
}

TERCET_DEVICE_SUITE(IntegerProductsOnDevice, cpu_and_one_gpu());

TEST_P(IntegerProductsOnDevice, RandomConvolutionsAreExact) {
  Random random("integer convolutions");
  for (int i = 0; i < 30; ++i)
    expect_exact(random_integer_convolution(random, i % 3 == 0 ? 1 : 20), device());
}

TEST_P(IntegerProductsOnDevice, PackedWeightsGiveTheSameSums) {
  Random random("packed");
  const std::vector<std::array<Dims, 4>> matmuls{{{{1, 70}, {70, 301}, {}, {301}}},
                                                 {{{7, 1101}, {1101, 131}, {7, 1}, {131}}},
                                                 {{{3, 401, 9}, {9, 5}, {401, 1}, {}}},
                                                 {{{11, 20}, {3, 20, 9}, {}, {3, 1, 9}}}};
  const std::vector<std::pair<std::int64_t, std::array<Dims, 4>>> convolutions{
      {1, {{{2, 121, 5, 6}, {13, 121, 3, 3}, {}, {13}}}},
      {3, {{{2, 48, 5, 6}, {15, 16, 3, 3}, {}, {15}}}},
      {2, {{{1, 10, 40}, {14, 5, 2}, {}, {}}}}};
  for (const auto& shapes : matmuls) {
    for (const int constant : {0, 1}) {
      expect_exact_in_session(with_zero_points(IntegerMatMul{}, random, shapes), constant,
                              strict_options());
    }
  }
  for (const auto& [groups, shapes] : convolutions) {
    const IntegerConvolution op{{.groups = groups}};
    expect_exact_in_session(with_zero_points(op, random, shapes), 1, strict_options());
  }
}

}  // namespace
}  // namespace tercet::testing
