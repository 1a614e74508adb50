#include "support/tuning.hpp"

#include <gmock/gmock.h>

#include <map>
#include <thread>

#include "core/tensor/handles.hpp"
#include "recording_driver.hpp"
#include "shaders/driver/forwarding_driver.hpp"
#include "shaders/gpu_backend.hpp"
#include "shaders/tuning/kernel_shape.hpp"
#include "shaders/tuning/tuning_file.hpp"
#include "support/every_device.hpp"
#include "support/scratch_folder.hpp"
#include "support/tensors.hpp"
#if TERCET_VULKAN
#include "vulkan/vulkan_driver.hpp"
#endif

namespace tercet::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TERCET_DEVICE_SUITE(Tuned, plain_gpus());

// Rows and columns end inside a tile, and the depth takes two dispatches.
TEST_P(Tuned, EveryTileGivesTheBitsOfTheDefault) {
  const ScratchFolder folder;
  const Tensor a = noise({9, 16390}, 1);
  const Tensor b = noise({16390, 21}, 2);
  const Tensor expected = matmul(a.to(device()), b.to(device())).to(Device());
  for (const auto& [rows, columns] : std::span(shaders::kTileShapes).subspan(1)) {
    const Device tuned = Device::open(
        GetParam().name,
        {.tuning_file = write_tuning(folder / "tuning.json", device().info(),
                                     "matmul_float32 [16, 32768] [32768, 32] -> [16, 32]", 16, rows,
                                     columns)});
    EXPECT_TRUE(same_bits(matmul(a.to(tuned), b.to(tuned)).to(Device()), expected))
        << rows << " x " << columns;
    EXPECT_EQ(tuned.counters().tuning_hits, 1);
  }
}

TEST_P(Tuned, WideTilesOfAConvolutionGiveTheBitsOfTheDefault) {
  const ScratchFolder folder;
  const auto layer = [](const Tensor& x) {
    const Convolution options{{2, 1}, {1, 2}, {1, 1}, {1, 2}};
    return relu(compute(BlockedConvolution{options}, {x, noise({22, 8, 3, 3}, 1), noise({22}, 2)}));
  };
  const Tensor x = noise({2, 2, 5, 14, 4}, 3);
  const Graph graph = Graph::capture(layer, {x});
  const Tensor expected = Session(graph, strict_options()).run({x})[0];
  for (const auto& [rows, columns] : {std::pair(8, 8), std::pair(4, 16), std::pair(8, 16)}) {
    SessionOptions options = strict_options();
    options.tuning_file = write_tuning(folder / "tuning.json", device().info(),
                                       "blocked_convolution_float32+maximum_float32 [2, 2, 1, 8, "
                                       "16, 4] [32, 8, 1, 4, 4] [32] -> [2, 8, 1, 4, 16, 4]",
                                       32, rows, columns);
    const Session session(graph, options);
    EXPECT_TRUE(same_bits(session.run({x})[0], expected)) << rows << " x " << columns;
    EXPECT_EQ(session.device().counters().tuning_hits, 1);
  }
}

// Its key is also that of shallower products, on which the shape may have won.
TEST_P(Tuned, AShapeWhoseGroupWouldOutlastAJobIsNotUsed) {
  const ScratchFolder folder;
  const Device tuned = Device::open(
      GetParam().name, {.tuning_file = write_tuning(
                            folder / "tuning.json", device().info(),
                            "matmul_float32 [16, 8192] [8192, 32] -> [16, 32]", 256, 8, 16)});
  const Tensor a = noise({16, 8192}, 1).to(tuned);
  const Tensor b = noise({8192, 32}, 2).to(tuned);
  matmul(a, b);
  EXPECT_EQ(tuned.counters().tuning_hits, 1);
  EXPECT_EQ(tuned.counters().dispatches, 1);
}

TEST_P(Tuned, WinnersAreStoredOnceAndChangeNoResult) {
  const ScratchFolder folder;
  const Tensor x = noise({64, 64}, 1);
  const Tensor expected = neg(x);
  const DeviceOptions options{.tuning_file = folder / "tuning.json", .tune = true};
  for (const int tuned_now : {1, 0}) {
    const Device tuned = Device::open(GetParam().name, options);
    EXPECT_TRUE(same_bits(neg(x.to(tuned)).to(Device()), expected));
    EXPECT_EQ(tuned.counters().kernels_tuned, tuned_now);
  }
  const shaders::Winner winner = shaders::load_winners(options.tuning_file, device().info())
                                     .at("neg_float32 [4096] -> [4096]");
  EXPECT_GT(winner.microseconds, 0);
  EXPECT_GT(winner.default_microseconds, 0);
}

GpuProgramSource program_with(const std::string& driver, int group) {
  const ScratchFolder folder;
  Recording recording;
  const DeviceInfo tuned_on{"", DeviceKind::Vulkan, "", driver, ""};
  const Device device = Internal::device(make_gpu_backend(
      std::make_unique<RecordingDriver>(recording),
      {.tuning_file = write_tuning(folder / "tuning.json", tuned_on,
                                   "matmul_float32 [32, 32] [32, 32] -> [32, 32]", group, 4, 8)}));
  const Tensor x = Tensor::empty({DataType::Float, {24, 24}}, device);
  matmul(x, x);
  return recording.programs.at(0);
}

TEST(TuningFile, DecidesTheGroupAndTheTile) {
  const GpuProgramSource program = program_with("", 128);
  EXPECT_EQ(program.group_size, 128U);
  EXPECT_THAT(program.text, HasSubstr("FOR_EACH_ACROSS(DO)  DO(0) DO(1)\n"));
}

TEST(TuningFile, LeavesTheDefaultsToAnotherDriverAndWhereAGroupIsTooLarge) {
  for (const GpuProgramSource& program : {program_with("older", 128), program_with("", 256)}) {
    EXPECT_EQ(program.group_size, 64U);
    EXPECT_THAT(program.text, HasSubstr("FOR_EACH_ACROSS(DO)  DO(0)\n"));
  }
}

// The default group is slow, and groups of 32 compute nothing.
class LopsidedDriver final : public ForwardingDriver {
 public:
  using ForwardingDriver::ForwardingDriver;

  std::shared_ptr<GpuProgram> compile(const GpuProgramSource& source) override {
    auto program = ForwardingDriver::compile(source);
    group_sizes_[program.get()] = source.group_size;
    return program;
  }

  void dispatch(const GpuDispatch& dispatch) override {
    const std::uint32_t size = group_sizes_[dispatch.program.get()];
    if (size == 64) std::this_thread::sleep_for(std::chrono::milliseconds(30));
    if (size != 32) ForwardingDriver::dispatch(dispatch);
  }

 private:
  std::map<const GpuProgram*, std::uint32_t> group_sizes_;
};

#if TERCET_VULKAN
TEST(Tuner, TakesAFasterShapeButNeverAWrongOne) {
  const ScratchFolder folder;
  const DeviceOptions options{.tuning_file = folder / "tuning.json", .tune = true};
  const Device device = Internal::device(
      make_gpu_backend(std::make_unique<LopsidedDriver>(open_vulkan_driver(0)), options));
  neg(noise({4096}, 1).to(device));
  const std::uint32_t size = shaders::load_winners(options.tuning_file, device.info())
                                 .at("neg_float32 [4096] -> [4096]")
                                 .shape.group_size;
  EXPECT_THAT(size, Not(::testing::AnyOf(32U, 64U)));
}
#endif

}  // namespace
}  // namespace tercet::testing
