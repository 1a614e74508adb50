// The suite can fail: each fault is planted in a GPU's kernels or its driver, and must be caught.
#include <fnmatch.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "conformance/suite/suite.hpp"
#include "conformance/suite/worker.hpp"
#include "core/base/fail.hpp"
#include "core/tensor/handles.hpp"
#include "shaders/driver/forwarding_driver.hpp"
#include "shaders/gpu_backend.hpp"
#include "support/errors.hpp"
#include "tercet/tercet.hpp"
#include "vulkan/vulkan_driver.hpp"

namespace tercet::conformance {
namespace {

using ::testing::Contains;
using ::testing::Field;
using ::testing::HasSubstr;

struct Fault {
  /// In each program's text.
  std::string from{};
  std::string to{};
  std::function<void(const GpuProgramSource&)> on_compile = [](const GpuProgramSource&) {};
  std::function<bool()> skips_dispatch = [] { return false; };
};

class FaultyDriver final : public ForwardingDriver {
 public:
  explicit FaultyDriver(Fault fault)
      : ForwardingDriver(open_vulkan_driver(0)), fault_(std::move(fault)) {}

  std::shared_ptr<GpuProgram> compile(const GpuProgramSource& source) override {
    fault_.on_compile(source);
    GpuProgramSource changed = source;
    if (const std::size_t at = changed.text.find(fault_.from); at != std::string::npos)
      changed.text.replace(at, fault_.from.size(), fault_.to);
    return inner().compile(changed);
  }
  void dispatch(const GpuDispatch& dispatch) override {
    if (!fault_.skips_dispatch()) inner().dispatch(dispatch);
  }

 private:
  Fault fault_;
};

std::vector<Case> cases_like(const std::string& glob) {
  std::vector<Case> cases = suite_cases();
  if (glob.find("limit_") == std::string::npos)
    std::erase_if(cases, [](const Case& each) { return each.large_rows != 0; });
  std::erase_if(cases, [&](const Case& each) {
    return each.layout != Layout::Strided ||
           fnmatch(glob.c_str(), each.name.c_str(), FNM_EXTMATCH) != 0;
  });
  return cases;
}

DeviceReport run_with(const Fault& fault, const std::string& glob,
                      const SuiteOptions& options = {}) {
  const auto open = [&] {
    return Internal::device(make_gpu_backend(std::make_unique<FaultyDriver>(fault)));
  };
  return run_suite(cases_like(glob), open, options);
}

auto Catches(const std::string& text) {
  return Field(&DeviceReport::cases,
               Contains(::testing::AllOf(Field(&CaseResult::standing, Standing::Failed),
                                         Field(&CaseResult::detail, HasSubstr(text)))));
}

TEST(FaultyGpu, ASoundOnePassesAndItsRefusalsAreNoPasses) {
  const DeviceReport report = run_with({}, "@(neg|exp|argmax|maximum)/float@(32|64)/*");
  EXPECT_EQ(report.count(Standing::Failed), 0);
  EXPECT_GT(report.ulp_errors().at("exp").worst, 0.4);
  for (const CaseResult& each : report.cases)
    EXPECT_EQ(each.standing, each.type == "float32" ? Standing::Passed : Standing::Unsupported)
        << each.name;
}

TEST(FaultyGpu, TheQuickLevelCatchesEachFaultOfAKernel) {
  const Fault dropped_tail{">= count + skew(c)) return;", "+ 4u > count + skew(c)) return;"};
  EXPECT_THAT(run_with(dropped_tail, "neg/float32/*"), Catches("elements are wrong"));
  const Fault wrong_tie{"? a.y < b.y :", "? a.y > b.y :"};
  EXPECT_THAT(run_with(wrong_tie, "argmax/float32/*"), Catches("elements are wrong"));
  const Fault lost_nan{"return keep_nan(x, scale_by", "return keep_nan(0.0f, scale_by"};
  EXPECT_THAT(run_with(lost_nan, "exp/float32/*"), Catches("expected nan"));
  const Fault eight_ulps{"r), r);\n  return y;",
                         "r), r);\n  return r == 0.0f ? y : bits_float(float_bits(y) + 8u);"};
  EXPECT_THAT(run_with(eight_ulps, "exp/float32/*"), Catches(" ULP"));
  const Fault stray_write{"result_axes(c), first, count, packet);",
                          "result_axes(c), first, count + 1u, packet);"};
  EXPECT_THAT(run_with(stray_write, "neg/float32/*"), Catches("was written outside the output"));
}

TEST(FaultyGpu, ACrashOrAHangFailsItsCasesAlone) {
  const std::vector<std::pair<std::function<void()>, std::string>> mishaps{
      {[] {
         const rlimit no_core_file{};
         setrlimit(RLIMIT_CORE, &no_core_file);
         std::raise(SIGABRT);
       },
       "it crashed: Aborted"},
      {[] { _exit(3); }, "it ended the process, with status 3"},
      {[] { pause(); }, "it hung: there was no result within 10 s"},
      {[] { fail(ErrorCode::DeviceFailure, "the device is lost"); }, "exp: the device is lost"}};
  std::vector<Case> cases{cases_like("abs/float32/*")[0], cases_like("exp/float32/*")[0],
                          cases_like("neg/float32/*")[0]};
  for (const auto& mishap : mishaps) {
    const Fault fault{.on_compile = [&](const GpuProgramSource& source) {
      if (source.name.starts_with("exp")) mishap.first();
    }};
    const auto open = [&] {
      return Internal::device(make_gpu_backend(std::make_unique<FaultyDriver>(fault)));
    };
    const DeviceReport report = run_suite(cases, open, {.timeout = std::chrono::seconds(10)});
    EXPECT_EQ(report.tally(), "2 passed, 1 failed, 0 unsupported, 0 fell back");
    EXPECT_EQ(report.cases.at(1).detail, mishap.second);
    EXPECT_THAT(report.cases.at(1).kernels, ::testing::ElementsAre("exp_float32"));
  }
}

TEST(FaultyGpu, AFaultThatOnlyALargeTensorMeetsIsCaught) {
  const std::string name = "exp/float32/limit_past_65535_groups";
  EXPECT_EQ(run_with({}, name).count(Standing::Passed), 1);
  const Fault past_the_first_piece{.skips_dispatch = [count = 0]() mutable { return ++count > 2; }};
  EXPECT_THAT(run_with(past_the_first_piece, name), Catches("differs from that of a small one"));
}

TEST(FaultyGpu, AFaultOfFusedKernelsAloneIsCaught) {
  const auto is_fused = std::make_shared<bool>();
  const Fault fault{
      .on_compile =
          [=](const GpuProgramSource& source) { *is_fused = source.name.ends_with("neg"); },
      .skips_dispatch = [=] { return std::exchange(*is_fused, false); }};
  const Report report{"", "quick", 0, {run_with(fault, "matmul/float32/*")}};
  EXPECT_THAT(failed_kernels(report, report.devices[0].device).value(), Contains("matmul_float32"));
}

TEST(FaultyGpu, ASessionThatAvoidsTheFailedKernelsIsRight) {
  const Fault wrong_exp{"r), r);\n  return y;", "r), r);\n  return y + y;"};
  const Report report{"", "quick", 0, {run_with(wrong_exp, "@(exp|neg)/float32/*")}};
  const DeviceInfo& device = report.devices[0].device;
  const auto kernels = failed_kernels(report_from_json(to_json(report)), device).value();
  EXPECT_THAT(kernels, ::testing::ElementsAre("exp_float32"));

  // The GPU is opened in a worker, as later tests fork.
  Worker worker([&](const Worker::Send& send) {
    const Device gpu =
        Internal::device(make_gpu_backend(std::make_unique<FaultyDriver>(wrong_exp)));
    const Tensor x = Tensor::from<float>({0, 0, 0}, {3});
    const Graph graph = Graph::capture([](const Tensor& t) { return sum(exp(-t) + 1); }, {x});
    for (const SessionOptions& options : {SessionOptions{}, SessionOptions{.avoid = kernels}})
      send(to_string(Session(graph, gpu, options).run({x})[0]));
  });
  EXPECT_EQ(worker.next_line(std::chrono::minutes(1)), "float32[] 9.0");
  EXPECT_EQ(worker.next_line(std::chrono::minutes(1)), "float32[] 6.0");
}

TEST(FaultyGpu, RepeatsFindAFlakyResult) {
  const Fault every_third{.skips_dispatch = [count = 0]() mutable { return ++count % 3 == 0; }};
  const std::string name = cases_like("neg/float32/*")[0].name;
  EXPECT_EQ(run_with(every_third, name).count(Standing::Passed), 1);
  EXPECT_THAT(run_with(every_third, name, {.repeats = 6}), Catches("flaky: 2 of 6 runs differ"));
}

// A program that only a case outside the sample needs would be compiled without a failure.
TEST(FaultyGpu, TheQuickLevelRunsEveryProgram) {
  const std::string glob = "@(sum|top_k|softmax)/float32/*";
  const auto programs_of = [&](const SuiteOptions& options) {
    // Each new program fails the case that first runs it.
    const auto is_new = std::make_shared<bool>();
    const Fault fault{.on_compile = [=](const GpuProgramSource&) { *is_new = true; },
                      .skips_dispatch = [=] { return std::exchange(*is_new, false); }};
    return run_with(fault, glob, options);
  };
  const DeviceReport quick = programs_of({});
  const DeviceReport full = programs_of({.is_full = true});
  EXPECT_GT(full.count(Standing::Failed), 3);
  EXPECT_EQ(quick.count(Standing::Failed), full.count(Standing::Failed));
  EXPECT_LT(quick.cases.size(), full.cases.size() / 2);
}

TEST(FaultyGpu, ADeviceThatDoesNotOpenIsAnError) {
  const auto open = [] { return Device::open("vulkan:99"); };
  EXPECT_THAT([&] { run_suite(cases_like("neg/*"), open, {}); },
              testing::Fails(ErrorCode::DeviceNotFound, "vulkan:99"));
}

}  // namespace
}  // namespace tercet::conformance
