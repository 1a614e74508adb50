// The trace, from the API. tests/python/test_trace.py checks the file's format.
#include <gmock/gmock.h>

#include <thread>

#include "core/trace/recorder.hpp"
#include "support/errors.hpp"
#include "support/scratch_folder.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::Not;

class Trace : public ::testing::Test {
 protected:
  Trace() { start_trace(); }
  ~Trace() override { stop_trace(); }

  std::string saved() const {
    save_trace(folder / "trace.json");
    return folder.read("trace.json");
  }

  static KernelProfile only_kernel(std::chrono::steady_clock::time_point since = {}) {
    const std::vector<KernelProfile> kernels = kernel_profile(since);
    EXPECT_EQ(kernels.size(), 1U);
    return kernels.at(0);
  }

  const Tensor x = counting({2, 3});
  ScratchFolder folder;
};

TEST_F(Trace, HoldsEachDirectCallBetweenStartAndStop) {
  for (int i = 0; i < 3; ++i) matmul(x, transpose(x, {1, 0}));
  stop_trace();
  exp(x);
  const KernelProfile kernel = only_kernel();
  EXPECT_EQ(kernel.device, "cpu");
  EXPECT_EQ(kernel.shapes, "float32[2, 3], float32[3, 2] -> float32[2, 2]");
  EXPECT_EQ(kernel.runs, 3);
  EXPECT_EQ(kernel.bytes, 3 * (24 + 24 + 16));
  EXPECT_EQ(kernel.flops, 3 * 24);

  start_trace();
  EXPECT_TRUE(kernel_profile().empty());
  neg(x);
  const auto since = std::chrono::steady_clock::now();
  exp(x);
  EXPECT_THAT(only_kernel(since).name, HasSubstr("exp"));
}

TEST_F(Trace, AKernelThatOnlyMergesIsNotCreditedWithTheWork) {
  const Tensor many = counting({1 << 20});
  start_trace();
  sum(many);
  EXPECT_THAT(kernel_profile(),
              ::testing::UnorderedElementsAre(Field(&KernelProfile::flops, 0),
                                              Field(&KernelProfile::flops, 1 << 20)));
}

TEST_F(Trace, AKernelsWindowsShareItsWork) {
  Tensor y;
  const Kernel kernel = configure(Unary{UnaryOp::Neg}, {x}, y);
  std::vector<std::byte> scratch(kernel.scratch_bytes());
  kernel.run({0, 3}, scratch);
  kernel.run({3, 6}, scratch);
  EXPECT_EQ(only_kernel().runs, 2);
  EXPECT_EQ(only_kernel().bytes, 48);
}

TEST_F(Trace, LosesNoEventAmongEightThreads) {
  std::array<std::thread, 8> threads;
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (int i = 0; i < 100; ++i) neg(x);
    });
  }
  EXPECT_THAT(saved(), HasSubstr("traceEvents"));
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(only_kernel().runs, 800);
}

TEST_F(Trace, CountsTheEventsThatDidNotFit) {
  const Tensor y = Tensor::empty(x.info());
  compute_into(Copy{}, {x}, y);  // So that the calls below allocate no scratch memory.
  start_trace({.max_bytes = 4096});
  for (int i = 0; i < 1000; ++i) compute_into(Copy{}, {x}, y);
  const std::int64_t kept = only_kernel().runs;
  EXPECT_LT(kept, 100);
  EXPECT_THAT(saved(), HasSubstr("\"dropped_events\":" + std::to_string(1000 - kept) + "}"));
}

TEST_F(Trace, QueuedKernelsAreCollectedBeforeItIsRead) {
  const auto label = std::make_shared<const trace::Label>(trace::Label{"late", "gpu"});
  const auto submit = [&] {
    const trace::Span span(trace::Category::Submit, label);
    return trace::current_submission().value();
  };
  std::vector<trace::Submission> queued{submit()};
  start_trace();  // The first belongs to an earlier trace.
  queued.push_back(submit());
  EXPECT_FALSE(trace::current_submission());

  const trace::Track queue = trace::Track::of_queue("the queue");
  const trace::Collector collector([&] {
    for (const trace::Submission& each : std::exchange(queued, {}))
      trace::record_execution(each, queue, each.time + 10, each.time + 2010);
    throw Error(ErrorCode::DeviceFailure, "lost");
  });
  const std::string json = saved();
  EXPECT_THAT(json, HasSubstr(R"("dur":2.000,"cat":"kernel","name":"late")"));
  EXPECT_THAT(json, HasSubstr(R"("name":"submit","id":1,"bp":"e")"));
  EXPECT_THAT(json, HasSubstr("the queue"));
  EXPECT_EQ(only_kernel().runs, 1);
}

TEST_F(Trace, ReplacesOnlyARegularFile) {
  EXPECT_THAT([&] { save_trace(folder / "absent/t.json"); },
              Fails(ErrorCode::InvalidFile, "t.json: cannot write it: its folder is missing"));
  EXPECT_THAT([&] { save_trace(folder.path()); }, Fails(ErrorCode::InvalidFile, "it is a folder"));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));

  std::filesystem::create_symlink(folder.write("target", "stale"), folder / "trace.json");
  EXPECT_THAT(saved(), Not(HasSubstr("stale")));
  EXPECT_TRUE(std::filesystem::is_symlink(folder / "trace.json"));
}

}  // namespace
}  // namespace tercet::testing
