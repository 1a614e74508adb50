// Every case on every device, against the scalar reference and against the NEON kernels. A case is
// made, and its reference and NEON results worked out, once for all the devices.
#include <fnmatch.h>
#include <gmock/gmock.h>
#include <hwy/targets.h>

#include "conformance/judge.hpp"
#include "conformance/staging.hpp"
#include "conformance/suite/checker.hpp"
#include "conformance/suite/enlarged.hpp"
#include "harness.hpp"
#include "support/every_device.hpp"
#include "support/neon_device.hpp"
#include "support/vector_targets.hpp"

namespace tercet::conformance {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Field;
using testing::TestDevice;

bool is_wanted(const std::string& label) {
  return fnmatch(options().device_glob.c_str(), label.c_str(), 0) == 0;
}

std::vector<std::pair<std::string, std::int64_t>> x86_vector_units() {
  std::vector<std::pair<std::string, std::int64_t>> units;
  if (HWY_ARCH_X86) units.emplace_back("avx2", HWY_AVX2);
  if (HWY_ARCH_X86 && (hwy::SupportedTargets() & HWY_AVX3) != 0)
    units.emplace_back("avx512", HWY_AVX3);
  return units;
}

// Only products and float16 have other kernels there. The rest differ just in their threads.
bool is_run_on_later_neon(const Case& tested) {
  const std::string_view op = name_of(tested.op);
  return testing::is_full_run() || tested.type() == DataType::Float16 || op.ends_with("matmul") ||
         op.ends_with("convolution") || Random(tested.name).one_in(8);
}

class Agreement {
 public:
  explicit Agreement(const Case& tested)
      : case_(tested),
        inputs_(tested.make_inputs()),
        judge_(tested.op, inputs_, tested.fast_math) {}

  void check_everywhere() {
    for (const Device& neon : testing::neon_devices()) {
      if (!on_neon_ || is_run_on_later_neon(case_)) check_neon(neon);
    }
    for (const auto& [label, target] : x86_vector_units()) {
      if (!is_wanted(label)) continue;
      SCOPED_TRACE(label);
      const testing::VectorTarget unit(target);
      check(stage(Device()).run(), Device());
    }
    for (const TestDevice& gpu : testing::all_gpus()) {
      const std::string label = ::testing::PrintToString(gpu);
      SCOPED_TRACE(label);
      if (is_wanted(label) && is_run_on(gpu, case_)) check_gpu(gpu.open());
    }
  }

 private:
  StagedCase stage(const Device& device) const {
    return {case_, inputs_, judge_.expected().values.info(), device};
  }

  void check_neon(const Device& neon) {
    SCOPED_TRACE("NEON, " + neon.info().driver);
    const std::int64_t dispatches = neon.counters().dispatches;
    const Outcome outcome = stage(neon).run();
    // Strings are always made in this process.
    if (HWY_ARCH_X86 && outcome.values.size() > 0 && outcome.values.type() != DataType::String) {
      EXPECT_GT(neon.counters().dispatches, dispatches) << "it ran on the x86 kernels";
    }
    if (!on_neon_) on_neon_ = outcome.values;
    check(outcome, neon);
  }

  // A fallback is never a pass.
  void check_gpu(const Device& gpu) const {
    if (const Status support = validate_on(gpu, case_.op, case_.input_infos()); !support)
      return check_fallback(gpu, support);
    const StagedCase staged = stage(gpu);
    const std::int64_t dispatches = gpu.counters().dispatches;
    const std::int64_t fallbacks = fallback_calls(gpu);
    const Outcome outcome = staged.run();
    if (outcome.values.size() > 0) {
      EXPECT_GT(gpu.counters().dispatches, dispatches) << "the GPU ran nothing";
    }
    check(outcome, gpu);
    EXPECT_EQ(fallback_calls(gpu), fallbacks) << "it ran on the CPU";
  }

  void check_fallback(const Device& gpu, const Status& refusal) const {
    EXPECT_EQ(refusal.code(), ErrorCode::Unsupported);
    EXPECT_NE(refusal.message(), "");
    // Dense, as they arrive from the GPU: the order of a sum follows the layout.
    std::vector<Tensor> on_cpu;
    on_cpu.reserve(inputs_.size());
    for (const Array& input : inputs_) on_cpu.push_back(input.to_tensor());
    const Array wanted(compute(case_.op, on_cpu));

    const StagedCase staged = stage(gpu);
    const std::int64_t fallbacks = fallback_calls(gpu);
    const Outcome outcome = staged.run();
    EXPECT_EQ(outcome.stray_write, "");
    EXPECT_TRUE(outcome.values == wanted) << "the result has other bits than the CPU's";
    // Strings never leave the CPU, so a call on nothing else does not involve the GPU.
    if (inputs_[0].type() == DataType::String && wanted.type() == DataType::String) return;
    EXPECT_EQ(fallback_calls(gpu), fallbacks + 1);
    EXPECT_THAT(gpu.fallbacks(),
                Contains(AllOf(Field(&Fallback::op, std::string(name_of(case_.op))),
                               Field(&Fallback::reason, refusal.message()))));
  }

  void check(const Outcome& outcome, const Device& device) const {
    EXPECT_EQ(outcome.stray_write, "");
    EXPECT_EQ(judge_.against_reference(outcome.values, device.info()).failure, "");
    EXPECT_EQ(judge_.against_neon(outcome.values, on_neon_.value(), device.info()).failure, "");
    if (case_.large_rows != 0 && runs_enlarged(device)) {
      EXPECT_EQ(enlarged_fault(case_, inputs_, outcome.values, device), "");
    }
  }

  // The limits are a Mali's, so by default only a GPU that is held to them takes the large sizes.
  // The host code that splits such work is common to both APIs, and Vulkan's driver is the quicker.
  bool runs_enlarged(const Device& device) const {
    constexpr std::size_t kMostBytesOnCpu = std::size_t{70} << 20;
    constexpr std::size_t kMostBytesOnGpu = std::size_t{300} << 20;
    const DeviceInfo& info = device.info();
    const bool is_held = info.kind == DeviceKind::Vulkan && !info.limits.empty();
    const std::size_t most = info.kind == DeviceKind::Cpu ? kMostBytesOnCpu
                             : is_held                    ? kMostBytesOnGpu
                                                          : 0;
    return (testing::is_full_run() || enlarged_bytes(case_) <= most) &&
           enlarged_support(case_, device);
  }

  const Case& case_;
  std::vector<Array> inputs_;
  Judge judge_;
  std::optional<Array> on_neon_;
};

using Conformance = ::testing::TestWithParam<std::string>;

TEST_P(Conformance, AgreesWithReferenceAndNeon) {
  static const std::vector<Case> cases = suite_cases();
  for_each_case(cases, GetParam(),
                [](const Case& tested) { Agreement(tested).check_everywhere(); });
}

INSTANTIATE_TEST_SUITE_P(, Conformance, ::testing::ValuesIn(operator_names()),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace tercet::conformance
