#include <gmock/gmock.h>

#include <map>

#include "support/errors.hpp"
#include "support/every_device.hpp"
#include "tercet/tercet.hpp"

namespace tercet::testing {
namespace {

TERCET_DEVICE_SUITE(Avoiding, test_gpus());

// The device of each kernel, by its steps.
std::map<std::string, std::string> places_of(const Device& gpu, const SessionOptions& options) {
  const Tensor x = Tensor::from<float>({0, 0, 0, 0}, {2, 2});
  const Session session(Graph::capture([](const Tensor& t) { return -exp(matmul(t, t)); }, {x}),
                        gpu, options);
  start_trace();
  EXPECT_THAT(session.run({x})[0].to_vector<float>(), ::testing::Each(-1));
  stop_trace();
  std::map<std::string, std::string> places;
  for (const KernelProfile& kernel : kernel_profile())
    places[kernel.steps] = kernel.device == "cpu" ? kernel.reason : "gpu";
  return places;
}

TEST_P(Avoiding, AKernelGoesToTheCpuEvenWhereItWouldBeFused) {
  using Places = std::map<std::string, std::string>;
  EXPECT_EQ(places_of(device(), {}), (Places{{"exp_float32+matmul_float32+neg_float32", "gpu"}}));
  EXPECT_EQ(places_of(device(), {.avoid = {"exp_float32"}}),
            (Places{{"matmul_float32", "gpu"},
                    {"exp_float32", "exp_float32 is on the list of kernels to avoid"},
                    {"neg_float32", "gpu"}}));
}

TEST_P(Avoiding, ItsStepsMayStillRunApart) {
  const auto places = places_of(device(), {.avoid = {"neg_float32+exp_float32", "exp_float16"}});
  EXPECT_THAT(places, ::testing::ElementsAre(::testing::Pair("exp_float32+matmul_float32", "gpu"),
                                             ::testing::Pair("neg_float32", "gpu")));
}

TEST_P(Avoiding, VerificationLeavesItOffTheGpuToo) {
  EXPECT_NE(places_of(device(), {.verify = true, .avoid = {"exp_float32"}}).at("exp_float32"),
            "gpu");
}

TEST_P(Avoiding, StrictAndAnUnknownNameAreErrors) {
  EXPECT_THAT([&] { places_of(device(), {.strict = true, .avoid = {"exp_float32"}}); },
              Fails(ErrorCode::Unsupported, "is on the list of kernels to avoid"));
  stop_trace();
  for (const char* name : {"exp", "", "exp_float32+"})
    EXPECT_THAT([&] { places_of(device(), {.avoid = {name}}); }, Rejects("no kernel has the step"));
}

}  // namespace
}  // namespace tercet::testing
