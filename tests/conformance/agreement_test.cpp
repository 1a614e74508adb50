// Every case on every device, against the scalar reference and against the NEON path.
#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <tuple>

#include "conformance/judge.hpp"
#include "conformance/staging.hpp"
#include "conformance/suite/checker.hpp"
#include "harness.hpp"
#include "neon_outputs.hpp"
#include "scheduler/recent_calls.hpp"
#include "support/every_device.hpp"

namespace tercet::conformance {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Field;
using testing::TestDevice;

constexpr bool kIsArm = HWY_ARCH_ARM != 0;

struct Target {
  std::string label;
  TestDevice device;
  std::int64_t vector_unit = 0;  // A Highway target to hold the CPU to, or 0.
};

std::ostream& operator<<(std::ostream& stream, const Target& target) {
  return stream << target.label;
}

std::vector<Target> targets() {
  std::vector<Target> all;
  if (kIsArm) {
    all.push_back({"cpu_neon", {"cpu"}});
  } else {
    all.push_back({"cpu_avx2", {"cpu"}, HWY_AVX2});
    if ((hwy::SupportedTargets() & HWY_AVX3) != 0) all.push_back({"cpu_avx512", {"cpu"}, HWY_AVX3});
  }
  for (const TestDevice& gpu : testing::test_gpus()) {
    all.push_back({::testing::PrintToString(gpu), gpu});
  }
  return all;
}

Array neon_result(const Case& tested, const std::vector<Array>& inputs, const TensorInfo& info) {
  if (kIsArm && !options().is_second_neon)
    return StagedCase(tested, inputs, info, Device()).run().values;
  return NeonOutput(options().neon_outputs, tested, inputs).read(info);
}

// A fallback is never a pass.
Outcome run_on_gpu(const StagedCase& staged, const Device& gpu) {
  const std::int64_t dispatches = gpu.counters().dispatches;
  const std::int64_t fallbacks = fallback_calls(gpu);
  Outcome outcome = staged.run();
  EXPECT_EQ(fallback_calls(gpu), fallbacks) << "it ran on the CPU";
  if (outcome.values.size() > 0) {
    EXPECT_GT(gpu.counters().dispatches, dispatches) << "the GPU ran nothing";
  }
  return outcome;
}

void check_fallback(const Case& tested, const Device& gpu, const Status& refusal) {
  EXPECT_EQ(refusal.code(), ErrorCode::Unsupported);
  EXPECT_NE(refusal.message(), "");
  const std::vector<Array> inputs = tested.make_inputs();
  // Dense, as they arrive from the GPU: the order of a sum follows the layout.
  std::vector<Tensor> on_cpu;
  on_cpu.reserve(inputs.size());
  for (const Array& input : inputs) on_cpu.push_back(input.to_tensor());
  const Array wanted(compute(tested.op, on_cpu));

  const StagedCase staged(tested, inputs, wanted.info(), gpu);
  const std::int64_t fallbacks = fallback_calls(gpu);
  const Outcome outcome = staged.run();
  EXPECT_EQ(outcome.stray_write, "");
  EXPECT_TRUE(outcome.values == wanted) << "the result has other bits than the CPU's";
  // Strings never leave the CPU, so a call on nothing else does not involve the GPU.
  if (inputs[0].type() == DataType::String && wanted.type() == DataType::String) return;
  EXPECT_EQ(fallback_calls(gpu), fallbacks + 1);
  EXPECT_THAT(gpu.fallbacks(), Contains(AllOf(Field(&Fallback::op, std::string(name_of(tested.op))),
                                              Field(&Fallback::reason, refusal.message()))));
}

void check(const Case& tested, const Device& device) {
  const bool is_cpu = device.info().kind == DeviceKind::Cpu;
  if (const Status support = validate_on(device, tested.op, tested.input_infos()); !support) {
    ASSERT_FALSE(is_cpu) << support.message();
    return check_fallback(tested, device, support);
  }
  const std::vector<Array> inputs = tested.make_inputs();
  const Judge judge(tested.op, inputs);
  const TensorInfo& info = judge.expected().values.info();
  const StagedCase staged(tested, inputs, info, device);
  const Outcome outcome = is_cpu ? staged.run() : run_on_gpu(staged, device);
  EXPECT_EQ(outcome.stray_write, "");
  const Verdict verdict = judge.against_reference(outcome.values, device.info());
  ASSERT_TRUE(verdict.ok()) << "against the reference, " << verdict.failure;

  if (kIsArm && is_cpu && !options().is_second_neon) {
#ifdef TERCET_EMULATED
    NeonOutput(options().neon_outputs, tested, inputs).write(outcome.values);
#endif
  } else if (!options().without_neon) {
    const Array neon = neon_result(tested, inputs, info);
    const Verdict cross_check = judge.against_neon(outcome.values, neon, device.info());
    EXPECT_TRUE(cross_check.ok()) << "against NEON, " << cross_check.failure;
  }
}

class Conformance : public ::testing::TestWithParam<std::tuple<Target, std::string>> {
 protected:
  static const Target& target() { return std::get<0>(GetParam()); }
  static const std::string& operator_name() { return std::get<1>(GetParam()); }

  void SetUp() override {
    hwy::SetSupportedTargetsForTest(target().vector_unit);
    forget_recent_calls();
  }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

TEST_P(Conformance, AgreesWithReferenceAndNeon) {
  const Device device = target().device.open();
  for_each_case(operator_name(), [&](const Case& tested) {
    if (is_run_on(target().device, tested)) check(tested, device);
  });
}

INSTANTIATE_TEST_SUITE_P(, Conformance,
                         ::testing::Combine(::testing::ValuesIn(targets()),
                                            ::testing::ValuesIn(operator_names())),
                         [](const auto& test) {
                           return std::get<0>(test.param).label + "_" + std::get<1>(test.param);
                         });

}  // namespace
}  // namespace tercet::conformance
