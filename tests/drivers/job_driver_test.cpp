// When a JobDriver waits, and how much memory it holds, on a pretend GPU that finishes a job only
// when it is waited for.
#include "shaders/driver/job_driver.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/base/fail.hpp"
#include "driver_fixture.hpp"
#include "support/errors.hpp"

namespace tercet::testing {
namespace {

constexpr std::size_t kMiB = 1 << 20;

struct Tally {
  std::size_t live_bytes = 0;
  std::size_t peak_bytes = 0;
  int allocations = 0;
  int submissions = 0;
  int waits = 0;
  std::set<std::size_t> slots;
};

struct PretendMemory final : GpuMemory {
  PretendMemory(Tally& tally, std::size_t bytes) : tally(tally) {
    ++tally.allocations;
    tally.live_bytes += bytes;
    tally.peak_bytes = std::max(tally.peak_bytes, tally.live_bytes);
  }
  ~PretendMemory() override { tally.live_bytes -= capacity; }

  Tally& tally;
};

class PretendDriver final : public JobDriver {
 public:
  explicit PretendDriver(Tally& tally)
      : JobDriver({}, {1, 1, 1, 16, 1024 * kMiB, 1024 * kMiB}, "pretend"), tally_(tally) {
    start();
  }
  ~PretendDriver() override { stop(); }

  void dispatch_on(const BufferPtr& buffer, const std::shared_ptr<GpuTimer>& timer = nullptr) {
    const std::array bindings{whole(buffer)};
    dispatch({compile({"pretend", "", 1, 1}), bindings, {}, 1, timer});
  }

  std::size_t memory_bytes = 4096 * kMiB;
  bool is_lost = false;

 private:
  std::unique_ptr<GpuMemory> create_memory(std::size_t bytes) override {
    if (tally_.live_bytes + bytes > memory_bytes) fail(ErrorCode::OutOfMemory, "it is full");
    return std::make_unique<PretendMemory>(tally_, bytes);
  }
  std::unique_ptr<GpuMemory> adopt_memory(const CallersBuffer&) override { return nullptr; }
  CompiledProgram create_program(const GpuProgramSource&, bool) override {
    return {std::make_shared<JobProgram>()};
  }
  std::shared_ptr<JobProgram> load_program(const GpuProgramSource&, std::string_view) override {
    fail(ErrorCode::DeviceFailure, "it has no binaries");
  }
  std::uint32_t take_finished_groups(std::size_t) override { return 0; }
  bool has_timestamps() override { return false; }
  std::optional<Timestamps> timestamps(std::size_t, std::size_t) override { return std::nullopt; }
  void upload(std::span<const std::byte>, GpuMemory& to, std::size_t) override { wait_for(to); }
  void download(GpuMemory& from, std::size_t, std::span<std::byte>) override { wait_for(from); }
  void begin_job(std::size_t slot) override { tally_.slots.insert(slot); }
  void record(std::size_t, std::size_t, const GpuDispatch&, bool) override {}
  void submit_job(std::size_t) override { ++tally_.submissions; }
  bool has_finished(std::size_t) override { return false; }
  void wait_until_finished(std::size_t) override {
    if (is_lost) fail(ErrorCode::DeviceFailure, "the watchdog fired");
    ++tally_.waits;
  }
  void drain() noexcept override {}

  Tally& tally_;
};

class Jobs : public ::testing::Test {
 protected:
  Tally tally;
  PretendDriver driver{tally};
  std::array<std::byte, 4> word{};
};

TEST_F(Jobs, TheHostWaitsOnlyOnceEverySlotIsTaken) {
  const BufferPtr buffer = driver.allocate(16);
  for (std::size_t i = 0; i < kJobSlots * kDispatchesPerJob; ++i) driver.dispatch_on(buffer);
  EXPECT_EQ(tally.submissions, kJobSlots);
  EXPECT_EQ(tally.waits, 0);
  driver.dispatch_on(buffer);
  EXPECT_EQ(tally.waits, 1);
}

TEST_F(Jobs, ARepeatedRunUsesTheSameSlots) {
  const BufferPtr buffer = driver.allocate(16);
  for (std::size_t run = 0; run < kJobSlots; ++run) {
    for (std::size_t i = 0; i <= kDispatchesPerJob; ++i) driver.dispatch_on(buffer);
    driver.finish();
  }
  EXPECT_EQ(tally.slots.size(), 2);
}

TEST_F(Jobs, WithoutTimestampsATimedDispatchRunsAlone) {
  struct CountingTimer final : GpuTimer {
    void ran(const GpuTimes& /*times*/) override { ++calls; }
    int calls = 0;
  };
  const auto timer = std::make_shared<CountingTimer>();
  const BufferPtr buffer = driver.allocate(16);
  driver.dispatch_on(buffer);
  driver.dispatch_on(buffer, timer);
  EXPECT_EQ(tally.waits, 2);
  EXPECT_EQ(timer->calls, 1);
}

TEST_F(Jobs, ATransferWaitsOnlyForJobsUpToTheLastThatUsesItsBuffer) {
  const std::array buffers{driver.allocate(16), driver.allocate(16), driver.allocate(16)};
  driver.dispatch_on(buffers[0]);
  driver.submit();
  driver.dispatch_on(buffers[1]);
  driver.write(word, buffers[2], 0);
  EXPECT_EQ(tally.waits, 0);
  driver.read(buffers[0], 0, word);
  EXPECT_EQ(tally.waits, 1);
  EXPECT_EQ(tally.submissions, 1);
}

TEST_F(Jobs, ReleasedMemoryIsReusedOnceItsJobHasFinished) {
  driver.dispatch_on(driver.allocate(kMiB));
  const BufferPtr during = driver.allocate(kMiB);
  EXPECT_EQ(tally.allocations, 2);
  driver.finish();
  EXPECT_EQ(driver.allocate(kMiB - 16)->size(), kMiB - 16);
  EXPECT_EQ(tally.allocations, 2);
}

TEST_F(Jobs, MemoryStaysBoundedWhenTheHostNeverReads) {
  for (std::size_t i = 0; i < 2000; ++i) driver.dispatch_on(driver.allocate((1 + i % 32) * kMiB));
  EXPECT_LT(tally.peak_bytes, 600 * kMiB);
}

TEST_F(Jobs, ReleasedMemoryIsFreedBeforeAnAllocationFails) {
  driver.memory_bytes = 100 * kMiB;
  driver.dispatch_on(driver.allocate(64 * kMiB));
  const BufferPtr kept = driver.allocate(80 * kMiB);
  EXPECT_EQ(tally.live_bytes, 80 * kMiB);
  EXPECT_THAT([&] { driver.allocate(64 * kMiB); }, Fails(ErrorCode::OutOfMemory, "it is full"));
  EXPECT_NE(driver.allocate(kMiB), nullptr);
}

TEST_F(Jobs, MemoryReleasedAfterItsDriverIsFreedAtOnce) {
  BufferPtr buffer = PretendDriver(tally).allocate(kMiB);
  EXPECT_EQ(tally.live_bytes, kMiB);
  buffer.reset();
  EXPECT_EQ(tally.live_bytes, 0);
}

TEST_F(Jobs, NothingCanBeReadAfterAJobHasFailed) {
  const BufferPtr buffer = driver.allocate(16);
  driver.dispatch_on(buffer);
  driver.is_lost = true;
  EXPECT_THAT([&] { driver.finish(); }, Fails(ErrorCode::DeviceFailure, "the watchdog fired"));
  driver.is_lost = false;
  EXPECT_THAT([&] { driver.read(buffer, 0, word); },
              Fails(ErrorCode::DeviceFailure, "earlier failure: the watchdog fired"));
}

}  // namespace
}  // namespace tercet::testing
