// The checks can fail: each kind of wrong result is planted, and must be caught.
#include <gmock/gmock.h>

#include "arrays.hpp"
#include "conformance/cases/fills.hpp"
#include "conformance/judge.hpp"
#include "conformance/onnx_cases.hpp"
#include "conformance/staging.hpp"
#include "support/every_device.hpp"
#include "support/neon_device.hpp"

namespace tercet::conformance {
namespace {

using enum DataType;
using ::testing::HasSubstr;

DeviceInfo device_of(DeviceKind kind, bool flushes_subnormals = false) {
  DeviceInfo info;
  info.kind = kind;
  info.flushes_subnormals = flushes_subnormals;
  return info;
}

const DeviceInfo kCpu = device_of(DeviceKind::Cpu);
const DeviceInfo kGpu = device_of(DeviceKind::Vulkan);
const DeviceInfo kFlushingGpu = device_of(DeviceKind::Vulkan, true);

// The right result, with the bits of its last element moved on by `steps`.
Array nudged(const Judge& judge, int steps) {
  Array values = judge.expected().values;
  values.set(values.size() - 1, values.bits(values.size() - 1) + steps);
  return values;
}

bool passes(const Operator& op, DataType type, double x, double got, const DeviceInfo& device) {
  const Judge judge(op, {array_of(type, {x})});
  return judge.against_reference(array_of(judge.expected().values.type(), {got}), device).ok();
}

TEST(PlantedFault, ErrorBeyondTheDevicesBound) {
  const Judge exp(Unary{UnaryOp::Exp}, {array_of(Float, {1, 2, 3})});
  EXPECT_TRUE(exp.against_reference(nudged(exp, 1), kCpu).ok());
  EXPECT_THAT(exp.against_reference(nudged(exp, 3), kCpu).failure,
              HasSubstr("1 of 3 elements are wrong:\n  [2] got"));
  EXPECT_NEAR(exp.against_reference(nudged(exp, 3), kGpu).worst_ulps, 3, 0.5);
  EXPECT_NEAR(exp.against_reference(nudged(exp, 8), kGpu).worst_ulps, 8, 0.5);
  EXPECT_FALSE(exp.against_reference(nudged(exp, -5), kGpu).ok());

  const Judge half(Unary{UnaryOp::Exp}, {array_of(Float16, {3})});
  EXPECT_FALSE(half.against_reference(nudged(half, 2), kGpu).ok());
  const Judge sqrt(Unary{UnaryOp::Sqrt}, {array_of(Float, {3})});
  EXPECT_FALSE(sqrt.against_reference(nudged(sqrt, 1), kCpu).ok());
  EXPECT_TRUE(sqrt.against_reference(nudged(sqrt, 1), kGpu).ok());
}

TEST(PlantedFault, WrongSpecialValue) {
  EXPECT_FALSE(passes(Unary{UnaryOp::Sin}, Float, -0.0, 0.0, kGpu));
  EXPECT_FALSE(passes(Unary{UnaryOp::Ceil}, Float, -0.5, 0.0, kGpu));
  EXPECT_FALSE(passes(Unary{UnaryOp::Erf}, Float, kNaN, 1, kGpu));
  EXPECT_FALSE(passes(Unary{UnaryOp::Cos}, Float, 0, 1 - 0x1p-24, kGpu));
  EXPECT_FALSE(passes(Unary{UnaryOp::Cosh}, Float, 89, kInfinity, kGpu));
}

TEST(PlantedFault, NanPayloadOnlyWhereBitsAreMoved) {
  const Judge copy(Copy{}, {array_of(Float, {kNaN})});
  EXPECT_FALSE(copy.against_reference(nudged(copy, 1), kCpu).ok());
  const Judge floor(Unary{UnaryOp::Floor}, {array_of(Float, {kNaN})});
  EXPECT_TRUE(floor.against_reference(nudged(floor, 1), kCpu).ok());
}

TEST(PlantedFault, WrongTieBoolOrShape) {
  const Judge arg(ArgMinMaxDescriptor{}, {array_of(Float, {1, 1})});
  EXPECT_FALSE(arg.against_reference(nudged(arg, 1), kGpu).ok());
  EXPECT_THAT(arg.against_reference(array_of(Int32, {0}), kGpu).failure, HasSubstr("int32[1]"));
  const Judge isnan(Unary{UnaryOp::IsNaN}, {array_of(Float, {kNaN})});
  EXPECT_FALSE(isnan.against_reference(nudged(isnan, 254), kGpu).ok());
}

TEST(PlantedFault, SumBeyondItsMargin) {
  // The margin is 4 * sqrt(4) * eps * 4, which is 8 steps above 4.
  const Judge sum(Reduce{}, {array_of(Float, {1, 1, 1, 1})});
  EXPECT_TRUE(sum.against_reference(nudged(sum, 8), kGpu).ok());
  EXPECT_FALSE(sum.against_reference(nudged(sum, 9), kGpu).ok());
  EXPECT_FALSE(sum.against_reference(array_of(Float, {kNaN}).reshaped({}), kGpu).ok());
  EXPECT_FALSE(sum.against_neon(nudged(sum, 20), nudged(sum, 0), kGpu).ok());
}

TEST(PlantedFault, FlushingThatIsNotAllowed) {
  constexpr double kSubnormal = 0x1p-130;
  EXPECT_FALSE(passes(Unary{UnaryOp::Sin}, Float, kSubnormal, 0, kGpu));
  EXPECT_TRUE(passes(Unary{UnaryOp::Sin}, Float, kSubnormal, 0, kFlushingGpu));
  EXPECT_TRUE(passes(Unary{UnaryOp::Log}, Float, kSubnormal, -kInfinity, kFlushingGpu));
  EXPECT_TRUE(passes(Unary{UnaryOp::Exp}, Float, -90, 0, kFlushingGpu));
  EXPECT_FALSE(passes(Unary{UnaryOp::Exp}, Float, -87, 0, kFlushingGpu));
  EXPECT_FALSE(passes(Unary{UnaryOp::Sin}, Float16, 0x1p-20, 0, kFlushingGpu));
  EXPECT_FALSE(passes(Copy{}, Float, kSubnormal, 0, kFlushingGpu));
  EXPECT_FALSE(passes(Cast{BFloat16}, Float, kSubnormal, 0, kFlushingGpu));
}

TEST(PlantedFault, DisagreementWithNeon) {
  const Judge exp(Unary{UnaryOp::Exp}, {array_of(Float, {3})});
  const Array neon = nudged(exp, 0);
  EXPECT_FALSE(exp.against_neon(nudged(exp, 1), neon, kCpu).ok());
  EXPECT_TRUE(exp.against_neon(nudged(exp, 3), neon, kGpu).ok());
  EXPECT_FALSE(exp.against_neon(nudged(exp, 7), neon, kGpu).ok());
  EXPECT_FALSE(exp.against_neon(neon, nudged(exp, -7), kFlushingGpu).ok());
}

TEST(PlantedFault, Float64BeyondItsBound) {
  const Judge exp(Unary{UnaryOp::Exp}, {array_of(Double, {3})});
  EXPECT_TRUE(exp.against_reference(nudged(exp, 3), kCpu).ok());
  EXPECT_FALSE(exp.against_reference(nudged(exp, 5), kCpu).ok());
  EXPECT_FALSE(exp.against_neon(nudged(exp, 9), nudged(exp, 0), kCpu).ok());
  const Judge sqrt(Unary{UnaryOp::Sqrt}, {array_of(Double, {3})});
  EXPECT_FALSE(sqrt.against_reference(nudged(sqrt, 1), kGpu).ok());
  const Judge sum(Reduce{}, {array_of(Double, {1, 1, 1, 1})});
  EXPECT_TRUE(sum.against_reference(nudged(sum, 8), kCpu).ok());
  EXPECT_FALSE(sum.against_reference(nudged(sum, 9), kCpu).ok());
  EXPECT_FALSE(passes(Unary{UnaryOp::Sin}, Double, -0.0, 0.0, kCpu));
  EXPECT_FALSE(passes(Unary{UnaryOp::Sin}, Double, 0x1p-1060, 0, kFlushingGpu));
  EXPECT_FALSE(passes(Unary{UnaryOp::Cosh}, Double, 710, kInfinity, kCpu));
}

TEST(PlantedFault, WrongComplexPart) {
  const auto accepts = [](const Operator& op, const std::vector<double>& z,
                          const std::vector<double>& got) {
    return Judge(op, {complex_of(Complex64, z)})
        .against_reference(complex_of(Complex64, got), kCpu)
        .ok();
  };
  const Unary sqrt{UnaryOp::Sqrt};
  EXPECT_TRUE(accepts(sqrt, {-4, -0.0}, {1e-6, -2}));
  EXPECT_FALSE(accepts(sqrt, {-4, -0.0}, {1e-5, -2}));
  EXPECT_FALSE(accepts(sqrt, {-4, -0.0}, {0, 2}));
  EXPECT_FALSE(accepts(sqrt, {-4, 0}, {kNaN, 2}));
  EXPECT_FALSE(accepts(sqrt, {kInfinity, 1}, {kInfinity, 1}));
  EXPECT_FALSE(accepts(Unary{UnaryOp::Neg}, {1, 0}, {-1, 0}));

  const Judge copy(Copy{}, {complex_of(Complex128, {1, kNaN})});
  Array parts = copy.expected().values.parts();
  parts.set(1, parts.bits(1) + 1);
  EXPECT_FALSE(copy.against_reference(Array::from_parts({Complex128, {1}}, parts), kGpu).ok());
}

TEST(PlantedFault, WrongText) {
  const Judge tenth(Cast{String}, {array_of(Float, {0.1})});
  EXPECT_TRUE(tenth.against_reference(strings_of({"0.1"}), kCpu).ok());
  EXPECT_FALSE(tenth.against_reference(strings_of({"0.10000001"}), kCpu).ok());
  EXPECT_FALSE(tenth.against_reference(strings_of({"0.1f"}), kCpu).ok());
  EXPECT_FALSE(tenth.against_neon(strings_of({"0.1"}), strings_of({"0.10"}), kCpu).ok());
  const Judge one(Cast{String}, {array_of(Int8, {1})});
  EXPECT_FALSE(one.against_reference(strings_of({"1.0"}), kCpu).ok());
}

TEST(PlantedFault, WrongOnnxOutputOfAWideType) {
  const auto difference = [](const Array& got, const Array& expected) {
    return describe_difference(got.to_tensor(), expected.to_tensor(), {});
  };
  const Array z = complex_of(Complex128, {1, 2, 3, kNaN});
  EXPECT_EQ(difference(complex_of(Complex128, {1, 2.001, 3, kNaN}), z), "");
  EXPECT_THAT(difference(complex_of(Complex128, {1, 2, 3, 4}), z), HasSubstr("element 1 is (3 "));
  EXPECT_NE(difference(array_of(Double, {1e300}), array_of(Double, {2e300})), "");
  EXPECT_EQ(difference(strings_of({"a", "b"}), strings_of({"a", "b"})), "");
  EXPECT_THAT(difference(strings_of({"a", "b"}), strings_of({"a", "c"})), HasSubstr("1 of 2"));
}

Case negation() {
  return {"neg/int8/planted", Unary{UnaryOp::Neg}, {{{Int8, {5}}, counting(), Spacing::Offset}}};
}

TEST(PlantedFault, StrayOrMissingWrite) {
  const Case tested = negation();
  const std::vector<Array> inputs = tested.make_inputs();
  const auto stage = [&] { return StagedCase(tested, inputs, inputs[0].info(), Device()); };
  EXPECT_EQ(stage().run().stray_write, "");
  EXPECT_FALSE(Judge(tested.op, inputs).against_reference(stage().read().values, kCpu).ok());

  for (const int position : {-1, 5}) {
    const StagedCase staged = stage();
    *(staged.output().bytes().data() + position) = std::byte{0};  // Within the guard region.
    EXPECT_THAT(staged.run().stray_write, HasSubstr(std::to_string(position) + " elements from"));
  }
  const StagedCase staged = stage();
  staged.inputs()[0].bytes()[0] = std::byte{9};
  EXPECT_EQ(staged.run().stray_write, "input 0 was changed");
}

TEST(PlantedFault, DisagreementWithNeonThoughBothPassTheReference) {
  const auto expect_caught = [](const Judge& judge, const Array& gpu, const Array& neon) {
    EXPECT_TRUE(judge.against_reference(gpu, kFlushingGpu).ok());
    EXPECT_TRUE(judge.against_reference(neon, kCpu).ok());
    EXPECT_TRUE(judge.against_cpu(gpu, neon, kFlushingGpu).ok());
    EXPECT_FALSE(judge.against_neon(gpu, neon, kFlushingGpu).ok());
  };
  const Judge exp(Unary{UnaryOp::Exp}, {array_of(Float, {3})});
  expect_caught(exp, nudged(exp, 3), nudged(exp, -2));
  const Judge sum(Reduce{}, {array_of(Float, {1, 1, 1, 2})});
  expect_caught(sum, nudged(sum, 8), nudged(sum, -8));
  const Array tiny = array_of(Float, {0x1p-130});
  const Judge add(Binary{BinaryOp::Add}, {tiny, tiny});
  expect_caught(add, array_of(Float, {0}), nudged(add, 0));
}

TERCET_DEVICE_SUITE(PlantedNeonFault, testing::test_gpus());

// The fault is in the aarch64 process, so this also shows that the results come from there.
TEST_P(PlantedNeonFault, FailsTheCrossCheckOfASoundGpu) {
  const Input x{{Float, {1000}}, between(-8, 8)};
  const Case tested{"multiply/float32/planted", Binary{BinaryOp::Multiply}, {x, x}};
  const std::vector<Array> inputs = tested.make_inputs();
  const auto result_on = [&](const Device& where) {
    return StagedCase(tested, inputs, x.info, where).run().values;
  };
  const Judge judge(tested.op, inputs);
  const Array got = result_on(device());
  const DeviceInfo& gpu = device().info();
  EXPECT_EQ(judge.against_neon(got, result_on(testing::neon_device()), gpu).failure, "");
  EXPECT_THAT(judge.against_neon(got, result_on(testing::misrounding_neon_device()), gpu).failure,
              HasSubstr("of 1000 elements are wrong"));
}

}  // namespace
}  // namespace tercet::conformance
