// What a run costs the host: barriers, recordings and submissions.
#include <gmock/gmock.h>

#include <thread>

#include "core/base/fail.hpp"
#include "harness.hpp"
#include "recording_driver.hpp"
#include "shaders/driver/forwarding_driver.hpp"
#include "shaders/gpu_backend.hpp"
#include "support/tensors.hpp"
#include "tercet/tercet.hpp"

namespace tercet::testing {
namespace {

#if TERCET_VULKAN
TEST(VulkanJobs, ARepeatedRunIsReplayedOnItsOwnInputs) {
  const Tensor table = noise({50, 8}, 1);
  const auto network = [&](const Tensor& picks) { return -gather(table, picks); };
  const auto picks_from = [](std::int64_t first) {
    return Tensor::from(std::vector{first, first + 7}, {2});
  };
  const Session session(Graph::capture(network, {picks_from(0).info()}),
                        {.device = "vulkan", .strict = true});
  for (int warm = 0; warm < 3; ++warm) session.run({picks_from(0)});

  const DeviceCounters before = session.device().counters();
  for (std::int64_t first = 1; first < 6; ++first)
    EXPECT_TRUE(same_bits(session.run({picks_from(first)})[0], network(picks_from(first))));
  EXPECT_THROW(session.run({picks_from(45)}), Error);
  const DeviceCounters after = session.device().counters();
  EXPECT_GE(after.submissions - before.submissions, 6);
  EXPECT_EQ(after.replays - before.replays, after.submissions - before.submissions);
}

TEST(VulkanJobs, EachOfManyStretchesIsReplayed) {
  const Device gpu = Device::open("vulkan");
  const Tensor x = noise({8, 64}, 1).to(gpu);
  const Tensor y = Tensor::empty(x.info(), gpu);
  const auto replays_in_a_round = [&] {
    const std::int64_t before = gpu.counters().replays;
    for (int row = 0; row < 8; ++row) {
      compute_into(Unary{UnaryOp::Neg}, {slice(x, 0, row, row + 1)}, slice(y, 0, row, row + 1));
      gpu.finish();
    }
    return gpu.counters().replays - before;
  };
  gpu.finish();
  replays_in_a_round();
  EXPECT_EQ(replays_in_a_round(), 8);
}

TEST(VulkanJobs, ABarrierPrecedesOnlyWhatUsesBytesThatAreWritten) {
  const Device gpu = Device::open("vulkan");
  const Tensor x = noise({4, 256}, 1).to(gpu);
  const Tensor y = Tensor::empty(x.info(), gpu);
  const auto barriers_for = [&](std::initializer_list<std::pair<Tensor, int>> negations) {
    gpu.finish();
    const std::int64_t before = gpu.counters().barriers;
    for (const auto& [from, row] : negations)
      compute_into(Unary{UnaryOp::Neg}, {from}, slice(y, 0, row, row + 1));
    return gpu.counters().barriers - before;
  };
  const Tensor source = slice(x, 0, 0, 1);
  EXPECT_EQ(barriers_for({{source, 0}, {source, 1}, {slice(y, 0, 3, 4), 2}}), 0);
  EXPECT_EQ(barriers_for({{source, 0}, {slice(y, 0, 0, 1), 1}}), 1);
  EXPECT_EQ(barriers_for({{slice(y, 0, 0, 1), 1}, {source, 0}}), 1);
  EXPECT_EQ(barriers_for({{source, 0}, {source, 0}}), 1);
}
#endif

class SlowDriver final : public ForwardingDriver {
 public:
  using ForwardingDriver::ForwardingDriver;
  void finish() override { std::this_thread::sleep_for(std::chrono::milliseconds(20)); }
};

class RejectsFastPaths final : public ForwardingDriver {
 public:
  using ForwardingDriver::ForwardingDriver;
  const GpuLimits& limits() const override { return limits_; }
  std::shared_ptr<GpuProgram> compile(const GpuProgramSource& source) override {
    if (source.uses.dot_products || source.uses.subgroups) fail(ErrorCode::DeviceFailure, "no");
    return ForwardingDriver::compile(source);
  }

 private:
  GpuLimits limits_ = [] {
    GpuLimits own = kRecorderLimits;
    own.capabilities = {.dot_products = true, .subgroups = true};
    return own;
  }();
};

TEST(GpuJobs, ADriverThatRejectsAFastPathGetsTheBaseline) {
  Recording recording;
  const BackendPtr backend = make_gpu_backend(
      std::make_unique<RejectsFastPaths>(std::make_unique<RecordingDriver>(recording)));
  const View bytes = dense(DataType::Int8, {8, 8});
  const KernelSpec product{
      IntegerMatMulPrimitive{},
      {bytes, bytes, dense(DataType::Int8, {8, 1}), dense(DataType::Int8, {1, 8})},
      dense(DataType::Int32, {8, 8})};
  EXPECT_EQ(backend->prepare(product).kernels[0]->traits().name, "integer_matmul_int32");
  backend->prepare(reduce_spec({Reduction::Sum}, dense(DataType::Float, {4, 99}), DataType::Float));
  EXPECT_EQ(recording.programs.size(), 2U);
}

TEST(GpuJobs, ALargeProductIsCutByTheMeasuredSpeed) {
  const auto dispatches_on = [](std::unique_ptr<GpuDriver> driver) {
    const BackendPtr backend = make_gpu_backend(std::move(driver));
    const View square = dense(DataType::Float, {2048, 2048});
    const KernelSpec spec{MatMulPrimitive{}, {square, square}, square};
    backend->prepare(spec);
    const std::int64_t before = backend->counters().dispatches;
    const BufferPtr buffer = backend->allocate(byte_size(square.info()));
    run(*backend, spec, {{buffer, buffer}, buffer, nullptr});
    return backend->counters().dispatches - before;
  };
  Recording recording;
  EXPECT_GE(
      dispatches_on(std::make_unique<SlowDriver>(std::make_unique<RecordingDriver>(recording))),
      32);
  EXPECT_LT(dispatches_on(std::make_unique<RecordingDriver>(recording)), 32);  // It takes no time.
}

}  // namespace
}  // namespace tercet::testing
