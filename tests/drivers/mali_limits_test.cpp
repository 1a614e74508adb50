#include "shaders/limits/mali_limits.hpp"

#include <gmock/gmock.h>

#include <array>

#include "driver_fixture.hpp"
#include "support/errors.hpp"

namespace tercet::testing {
namespace {

class MaliLimits : public DriverTest {
 protected:
  void impose(std::string_view name) { driver = with_mali_limits(std::move(driver), name); }
  bool is_vulkan() const { return driver->info().kind == DeviceKind::Vulkan; }
};
INSTANTIATE_TEST_SUITE_P(, MaliLimits, ::testing::ValuesIn(plain_drivers()),
                         ::testing::PrintToStringParamName());

auto Breaches(const std::string& text) {
  return Fails(ErrorCode::DeviceFailure, "as mali-g52: " + text);
}

TEST_P(MaliLimits, ReportsTheTighterOfEachLimit) {
  const GpuLimits own = driver->limits();
  impose("mali-g52");
  EXPECT_EQ(driver->info().limits, "mali-g52");
  EXPECT_EQ(driver->limits().max_group_count, 65535);
  EXPECT_EQ(driver->limits().binding_alignment, 256);
  EXPECT_EQ(driver->limits().max_group_size, std::min(own.max_group_size, 384U));
  EXPECT_EQ(driver->limits().max_binding_bytes,
            std::min<std::uint64_t>(own.max_binding_bytes, 256 << 20));
}

TEST_P(MaliLimits, RunsTheMostGroupsAndNoMore) {
  impose("mali-g52");
  const BufferPtr x = upload(Words(65536 * kGroupSize, 1));
  EXPECT_THAT([&] { affine(whole(x), whole(x), 2, 0); },
              Breaches("a dispatch's group count is 65536"));
  const GpuBinding most{x, 0, x->size() - 4 * kGroupSize};
  affine(most, most, 2, 0);
  Words expected(65535 * kGroupSize, 2);
  expected.resize(65536 * kGroupSize, 1);
  EXPECT_TRUE(download(x) == expected);
}

TEST_P(MaliLimits, RefusesAMisalignedOrOversizedBinding) {
  impose("mali-g52");
  const std::size_t too_large = driver->limits().max_binding_bytes + kGpuBufferPadding;
  const BufferPtr x = driver->allocate(too_large);
  EXPECT_THAT(
      [&] {
        affine({x, 128, 16}, {x, 0, 16}, 1, 0);
      },
      Breaches("a binding's offset is 128"));
  EXPECT_THAT([&] { affine(whole(x), {x, 0, 16}, 1, 0); }, Breaches("a binding's size"));
}

TEST_P(MaliLimits, RefusesAProgramThatNeedsTooMuch) {
  impose("mali-g52");
  GpuProgramSource source = kernel_source(driver->info().kind, "");
  source.shared_bytes = 32769;
  EXPECT_THAT([&] { driver->compile(source); }, Breaches("the shared memory of tiny is 32769"));
  source.binding_count = 36;
  EXPECT_THAT([&] { driver->compile(source); }, Breaches("the binding count of tiny is 36"));
  source.group_size = 385;
  EXPECT_THAT([&] { driver->compile(source); }, Breaches("the group size of tiny is 385"));
}

TEST_P(MaliLimits, RefusesAProgramThatNeedsAnOptionalFeature) {
  impose("mali-g52");
  const auto compiling = [&](const char* statement) {
    return [&, statement] { driver->compile(kernel_source(driver->info().kind, statement)); };
  };
  EXPECT_THAT(compiling("double z;"), Breaches("tiny uses \"double\""));
  EXPECT_THAT(compiling("half4 z;"), Breaches("tiny uses \"half4\""));
  EXPECT_THAT(compiling("uint64_t z;"), Breaches("tiny uses \"uint64_t\""));
  EXPECT_THAT(compiling("y[i] = subgroupAdd(i);"), Breaches("tiny uses \"subgroupAdd\""));
  if (!is_vulkan()) {
    EXPECT_THAT(compiling("float z = 1.5e-3;"), Breaches("tiny uses \"1.5e-3\""));
  }
  EXPECT_NO_THROW(compiling("float doubled = 1.5e-3f; y[i] = 0xE1u;  // Not a double.")());
}

TEST_P(MaliLimits, AnUnknownNameListsTheNames) {
  const std::string names = is_vulkan() ? "mali-g610, mali-g52" : "mali-g610, mali-g52, mali-t860";
  EXPECT_THAT([&] { impose("mali-400"); }, Rejects("must be one of " + names));
}

TEST_P(MaliLimits, TheT860IsForOpenClOnly) {
  if (is_vulkan()) {
    EXPECT_THAT([&] { impose("mali-t860"); }, Rejects("for Vulkan"));
  } else {
    impose("mali-t860");
    EXPECT_EQ(driver->limits().max_group_size, 256);
  }
}

}  // namespace
}  // namespace tercet::testing
