// Every case on every device, against the scalar reference and against the NEON path.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <tuple>

#include "conformance/judge.hpp"
#include "conformance/staging.hpp"
#include "harness.hpp"
#include "neon_outputs.hpp"
#include "support/every_device.hpp"

namespace tercet::conformance {
namespace {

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

// A GPU runs every case under a Mali's limits. Without them most of its shaders are the same, so it
// runs float32, the 64-bit types, which it may have natively, and a sample of the other types.
bool is_run_on(const Target& target, const Case& candidate) {
  if (target.device.name == "cpu" || !target.device.limits.empty()) return true;
  if (candidate.type() == DataType::Float || size_of(candidate.type()) == 8) return true;
  return Random(candidate.name.substr(0, candidate.name.rfind('/'))).one_in(8);
}

Array neon_result(const Case& tested, const std::vector<Array>& inputs, const TensorInfo& info) {
  if (kIsArm) return StagedCase(tested, inputs, info, Device()).run().values;
  return NeonOutput(options().neon_outputs, tested, inputs).read(info);
}

void check(const Case& tested, const Device& device) {
  const std::vector<Array> inputs = tested.make_inputs();
  const Judge judge(tested.op, inputs);
  const TensorInfo& info = judge.expected().values.info();
  const std::int64_t dispatches = device.counters().dispatches;
  const Outcome outcome = StagedCase(tested, inputs, info, device).run();

  const bool is_cpu = device.info().kind == DeviceKind::Cpu;
  if (!is_cpu && outcome.values.size() > 0) {
    EXPECT_GT(device.counters().dispatches, dispatches) << "the GPU ran nothing";
  }
  EXPECT_EQ(outcome.stray_write, "");
  const Verdict verdict = judge.against_reference(outcome.values, device.info());
  ASSERT_TRUE(verdict.ok()) << "against the reference, " << verdict.failure;

  if (kIsArm && is_cpu) {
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

  void SetUp() override { hwy::SetSupportedTargetsForTest(target().vector_unit); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

TEST_P(Conformance, AgreesWithReferenceAndNeon) {
  const Device device = target().device.open();
  for_each_case(operator_name(), [&](const Case& tested) {
    if (is_run_on(target(), tested)) check(tested, device);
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
