#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <limits>
#include <random>
#include <thread>

#include "driver_fixture.hpp"
#include "shaders/driver/job_driver.hpp"
#include "support/errors.hpp"

namespace tercet::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

using EveryDriver = DriverTest;
INSTANTIATE_TEST_SUITE_P(, EveryDriver, ::testing::ValuesIn(all_drivers()),
                         ::testing::PrintToStringParamName());

using EveryApi = DriverTest;
INSTANTIATE_TEST_SUITE_P(, EveryApi, ::testing::ValuesIn(plain_drivers()),
                         ::testing::PrintToStringParamName());

TEST_P(EveryDriver, DispatchesRunInOrderWithTheirOwnParameters) {
  std::array buffers{upload(Words(4, 1)), upload(Words(4, 0))};
  std::uint32_t expected = 1;
  for (std::uint32_t step = 0; step < (kJobSlots + 2) * kDispatchesPerJob + 3; ++step) {
    affine(whole(buffers[0]), whole(buffers[1]), 3, step);
    expected = expected * 3 + step;
    std::swap(buffers[0], buffers[1]);
  }
  EXPECT_THAT(download(buffers[0]), Each(expected));
}

TEST_P(EveryDriver, AWriteComesAfterEarlierDispatchesAndBeforeLaterOnes) {
  const BufferPtr x = upload({1, 2, 3, 4});
  const BufferPtr before = driver->allocate(16);
  const BufferPtr after = driver->allocate(16);
  affine(whole(x), whole(before), 1, 0);
  const Words replacement{7, 8};
  driver->write(std::as_bytes(std::span(replacement)), x, 4);
  affine(whole(x), whole(after), 1, 0);
  EXPECT_THAT(download(after), ElementsAre(1, 7, 8, 4));
  EXPECT_THAT(download(before), ElementsAre(1, 2, 3, 4));
}

TEST_P(EveryDriver, UnalignedRangesLeaveTheirNeighboursAlone) {
  Words model = counting(256);
  const BufferPtr buffer = driver->allocate(1024);
  affine(whole(upload(model)), whole(buffer), 1, 0);

  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(model));
  std::mt19937 random(1);
  const auto random_range = [&] {
    const std::size_t offset = random() % bytes.size();
    return bytes.subspan(offset, 1 + random() % std::min<std::size_t>(150, bytes.size() - offset));
  };
  for (int round = 0; round < 20; ++round) {
    const std::span written = random_range();
    std::ranges::generate(written, [&] { return static_cast<std::byte>(random()); });
    driver->write(written, buffer, written.data() - bytes.data());

    const std::span expected = random_range();
    std::vector<std::byte> read(expected.size());
    driver->read(buffer, expected.data() - bytes.data(), read);
    ASSERT_TRUE(std::ranges::equal(read, expected)) << "in round " << round;
  }
  EXPECT_EQ(download(buffer), model);
}

TEST_P(EveryDriver, TransfersMayExceedTheStagingMemory) {
  const Words words = counting((std::size_t{5} << 20) + 4);
  EXPECT_TRUE(download(upload(words)) == words);
}

TEST_P(EveryDriver, BindingsStartAtTheirOffsets) {
  const std::uint32_t step = driver->limits().binding_alignment;
  const std::size_t words_per_step = step / 4;
  const BufferPtr x = upload(counting(4 * words_per_step));
  Words expected(4 * words_per_step, 0);
  const BufferPtr y = upload(expected);
  affine({x, 3 * step, 16}, {y, step, 16}, 1, 100);
  for (std::size_t i = 0; i < 4; ++i) expected[words_per_step + i] = 3 * words_per_step + i + 100;
  EXPECT_EQ(download(y), expected);
}

TEST_P(EveryDriver, QueuedWorkKeepsItsBuffersAndProgram) {
  const BufferPtr y = driver->allocate(16);
  affine(whole(upload({1, 2, 3, 4})), whole(y), 2, 0);
  affine_program.reset();
  const BufferPtr same_size = upload({9, 9, 9, 9});
  EXPECT_THAT(download(y), ElementsAre(2, 4, 6, 8));
}

TEST_P(EveryDriver, ThousandsOfBuffersNeverOverlap) {
  std::mt19937 random(2);
  std::vector<BufferPtr> buffers(5000);
  const auto fill = [&](std::size_t i) { buffers[i] = upload(Words(4 + random() % 200 * 4, i)); };
  for (std::size_t i = 0; i < buffers.size(); ++i) fill(i);
  for (std::size_t i = 0; i < buffers.size() / 2; ++i) buffers[random() % buffers.size()].reset();
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (!buffers[i]) fill(i);
  }
  for (std::size_t i = 0; i < buffers.size(); i += 7) ASSERT_THAT(download(buffers[i]), Each(i));
}

TEST_P(EveryDriver, BuffersAndProgramsMayOutliveTheDriver) {
  BufferPtr x = upload({1, 2, 3, 4});
  affine(whole(x), whole(x), 2, 0);
  driver->submit();
  affine(whole(x), whole(x), 2, 0);
  driver.reset();
  EXPECT_EQ(x->size(), 16);
  std::thread([&] {
    x.reset();
    affine_program.reset();
  }).join();
}

TEST_P(EveryApi, DescribesItsDevice) {
  const DeviceInfo& info = driver->info();
  EXPECT_EQ(info.name, GetParam().name + ":0");
  EXPECT_NE(info.hardware, "");
  EXPECT_NE(info.driver, "");
  EXPECT_GE(driver->limits().max_bindings, 16);
  EXPECT_TRUE(std::has_single_bit(driver->limits().binding_alignment));
}

TEST_P(EveryApi, KeepsSubnormalsUnlessItSaysOtherwise) {
  const bool is_opencl = driver->info().kind == DeviceKind::OpenCl;
  const auto halve = driver->compile(kernel_source(
      driver->info().kind, is_opencl ? "y[i] = as_uint(as_float(x[i]) * 0.5f);"
                                     : "y[i] = floatBitsToUint(uintBitsToFloat(x[i]) * 0.5);"));
  const std::array bindings{whole(upload(Words(4, 64))), whole(driver->allocate(16))};
  driver->dispatch({halve, bindings, {}, 1});
  EXPECT_THAT(download(bindings[1].buffer),
              Each(::testing::AnyOf(32, driver->info().flushes_subnormals ? 0 : 32)));
}

TEST_P(EveryApi, ACompileErrorGivesTheFirstErrorOnOneLine) {
  const auto compile = [&] {
    driver->compile(kernel_source(driver->info().kind, "y[i] = unheard_of;\ny[i] = second;"));
  };
  EXPECT_THAT(compile, Fails(ErrorCode::DeviceFailure, "cannot compile tiny"));
  EXPECT_THAT(compile,
              ::testing::ThrowsMessage<Error>(::testing::MatchesRegex("[^\n]*unheard_of[^\n]*")));
  EXPECT_THAT(download(upload({1, 2, 3, 4})), ElementsAre(1, 2, 3, 4));
}

TEST_P(EveryApi, RefusesBadRequestsAndCarriesOn) {
  const BufferPtr x = upload({1, 2, 3, 4});
  std::array<std::byte, 8> bytes{};
  EXPECT_THAT([&] { driver->read(x, 9, bytes); },
              Fails(ErrorCode::DeviceFailure, "8 bytes at offset 9"));
  EXPECT_THAT([&] { driver->write(bytes, x, std::numeric_limits<std::size_t>::max()); },
              Fails(ErrorCode::DeviceFailure, "a buffer of 16 bytes"));
  EXPECT_THAT([&] { driver->allocate(0); }, Fails(ErrorCode::DeviceFailure, "size in bytes is 0"));
  EXPECT_THAT([&] { driver->allocate(std::size_t{1} << 60); },
              Fails(ErrorCode::OutOfMemory, "its largest buffer"));
  EXPECT_THAT(
      [&] {
        affine({x, 0, 32}, whole(x), 1, 0);
      },
      Fails(ErrorCode::DeviceFailure, "32 bytes at offset 0"));
  EXPECT_THAT([&] { affine(whole(GetParam().open()->allocate(16)), whole(x), 1, 0); },
              Rejects("not on the device"));
  const std::array too_few{whole(x)};
  EXPECT_THAT(
      [&] {
        driver->dispatch({affine_program, too_few, {}, 1});
      },
      Fails(ErrorCode::DeviceFailure, "its program takes 2"));
  driver->finish();
  EXPECT_THAT(download(x), ElementsAre(1, 2, 3, 4));
}

// Made before any driver's library is loaded, so destroyed after the library's own statics.
struct {
  std::unique_ptr<GpuDriver> driver;
  BufferPtr buffer;
  std::shared_ptr<GpuProgram> program;
} leftovers;

TEST_P(EveryApi, TheProcessExitsCleanlyWithWorkQueued) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(
      {
        BufferPtr x = upload(counting(1 << 16));
        affine(whole(x), whole(x), 2, 0);
        driver->submit();
        leftovers.driver = std::move(driver);
        leftovers.buffer = std::move(x);
        leftovers.program = std::move(affine_program);
        std::exit(0);
      },
      ::testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace tercet::testing
