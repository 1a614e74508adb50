// What holds for an adopted queue of either API.
#include <gmock/gmock.h>

#include <numeric>

#include "application.hpp"
#include "driver_fixture.hpp"
#include "support/errors.hpp"

namespace tercet::testing {
namespace {

using ::testing::ElementsAre;

constexpr DataType kFloat = DataType::Float;

std::unique_ptr<Application> start_application([[maybe_unused]] const std::string& api) {
#if TERCET_OPENCL && TERCET_VULKAN
  return api == "opencl" ? start_opencl_application() : start_vulkan_application();
#elif TERCET_OPENCL
  return start_opencl_application();
#else
  return start_vulkan_application();
#endif
}

class Adoption : public ::testing::TestWithParam<TestDriver> {
 protected:
  Adoption() {
    std::iota(values.begin(), values.end(), 1);
    application->write(values);
  }

  Tensor wrap(const Dims& shape, const Dims& strides = {}, std::size_t offset = 0) const {
    return application->wrap(device, {kFloat, shape}, strides, offset);
  }
  static void negate(const Tensor& from, const Tensor& to) {
    compute_into(Unary{UnaryOp::Neg}, {from}, to);
  }

  std::vector<float> values = std::vector<float>(Application::kFloats);
  std::unique_ptr<Application> application = start_application(GetParam().name);
  Device device = application->adopt();
};
INSTANTIATE_TEST_SUITE_P(, Adoption, ::testing::ValuesIn(plain_drivers()),
                         ::testing::PrintToStringParamName());

TEST_P(Adoption, KernelsUseTheBufferInPlaceBetweenTheApplicationsOwnCommands) {
  negate(wrap({2, 2}, {12, 4}, 4), wrap({2, 2}, {-16, 8}, 52));
  application->submit(device);
  EXPECT_THAT(application->read(),
              ElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 9, -5, 11, -6, 13, -2, 15, -3, 17, 18));
  EXPECT_EQ(device.counters().allocations, 0);
  EXPECT_EQ(device.counters().bytes_uploaded + device.counters().bytes_downloaded, 0);
}

TEST_P(Adoption, ASecondTensorOverTheBufferSeesWhatAReleasedOneWasGiven) {
  negate(wrap({4}), wrap({4}, {}, 16));
  negate(wrap({4}, {}, 16), wrap({4}, {}, 32));
  EXPECT_THAT(wrap({6}, {}, 24).to_vector<float>(), ElementsAre(-3, -4, 1, 2, 3, 4));
}

TEST_P(Adoption, ReleasingTheDeviceFinishesItsWorkAndLeavesTheApplicationsObjects) {
  negate(wrap({1}), wrap({1}));
  device = Device();
  values[0] = -1;
  EXPECT_EQ(application->read(), values);
}

TEST_P(Adoption, TheBufferIsNeverReusedForAnotherTensor) {
  wrap({16});
  const Tensor other = -Tensor::from(std::span<const float>(values).first(16), {16}).to(device);
  device.finish();
  EXPECT_EQ(application->read(), values);
}

TEST_P(Adoption, ASessionRunsOnTheBufferWithNoCopy) {
  const Graph graph = Graph::capture([](const Tensor& x) { return -x; }, {TensorInfo{kFloat, {4}}});
  const Session session(graph, device, {.strict = true, .zero_copy = true});
  const Tensor negated = session.run(std::vector{wrap({4})}).at(0);
  session.run_into({-negated}, {wrap({4})});
  application->submit(device);
  EXPECT_THAT(application->read(),
              ElementsAre(-1, -2, -3, -4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18));
  EXPECT_EQ(device.counters().bytes_uploaded + device.counters().bytes_downloaded, 0);
}

TEST_P(Adoption, FinishRaisesABadIndexThatReachedTheApplicationsBuffer) {
  const auto gathered = [&](int index) {
    return gather(wrap({4}), Tensor::from<std::int32_t>({index}, {1}).to(device));
  };
  gathered(4);  // Its result goes nowhere.
  EXPECT_NO_THROW(device.finish());
  negate(gathered(9), wrap({1}, {}, 32));
  EXPECT_THAT([&] { device.finish(); }, Rejects("9"));
  negate(gathered(3), wrap({1}, {}, 32));
  device.finish();
  EXPECT_EQ(application->read()[8], -4);
}

TEST_P(Adoption, ItsKernelsAreTraced) {
  start_trace();
  negate(wrap({4}), wrap({4}));
  stop_trace();
  const std::vector<KernelProfile> profile = kernel_profile();
  ASSERT_EQ(profile.size(), 1);
  EXPECT_EQ(profile[0].device, GetParam().name + ":adopted");
  EXPECT_GT(profile[0].seconds, 0);
}

TEST_P(Adoption, WhatCannotBeUsedAsItIsIsAnError) {
  EXPECT_THAT([&] { wrap({17}); }, Rejects("has 72 bytes, but float32[17] at offset 0 needs 80"));
  EXPECT_THAT([&] { wrap({2}, {}, 2); }, Rejects("the offset is 2; it must be a multiple of 4"));
  EXPECT_THAT([&] { wrap({2}, {}, ~std::size_t{3}); }, Rejects("beyond the buffer's 72 bytes"));
  EXPECT_THAT([&] { wrap({2}, {6}); }, Rejects("multiples of 4 bytes"));
  EXPECT_THAT([&] { wrap({3}, {-4}, 4); }, Rejects("before the buffer's start"));
  EXPECT_THAT([&] { negate(wrap({4}), wrap({4}, {}, 4)); }, Rejects("overlaps input 0"));
  for (const Device& other : {Device(), Device::open(GetParam().name)}) {
    EXPECT_THAT([&] { application->wrap(other, {kFloat, {4}}, {}, 0); }, Rejects("adopt() made"));
  }
}

}  // namespace
}  // namespace tercet::testing
