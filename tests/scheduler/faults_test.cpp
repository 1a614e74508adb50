// A real GPU behind a driver that fails on cue, or that compiles a wrong kernel.
#include <functional>

#include "planning.hpp"
#include "scheduler/running/runner.hpp"
#include "support/errors.hpp"
#include "support/every_device.hpp"
#include "support/model_builder.hpp"
#include "support/tensors.hpp"

#if TERCET_OPENCL && TERCET_VULKAN
#include "cl/opencl_driver.hpp"
#include "shaders/driver/forwarding_driver.hpp"
#include "shaders/gpu_backend.hpp"
#include "vulkan/vulkan_driver.hpp"

namespace tercet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct Faults {
  int calls_before_failing = -1;
  ErrorCode code = ErrorCode::DeviceFailure;
  bool has_failed = false;
  bool is_passing = false;  // Otherwise every call fails once one has.
  std::function<void(GpuProgramSource&)> tamper{};
};

class FaultyDriver final : public ForwardingDriver {
 public:
  FaultyDriver(std::unique_ptr<GpuDriver> real, Faults& faults)
      : ForwardingDriver(std::move(real)), faults_(faults) {}

  std::shared_ptr<GpuProgram> compile(const GpuProgramSource& source) override {
    GpuProgramSource changed = source;
    if (faults_.tamper) faults_.tamper(changed);
    return inner().compile(changed);
  }

 private:
  GpuDriver& inner() override {
    const bool is_lost = faults_.has_failed && !faults_.is_passing;
    if (faults_.calls_before_failing-- != 0 && !is_lost) return ForwardingDriver::inner();
    faults_.has_failed = true;
    throw Error(faults_.code, "planted fault");
  }

  Faults& faults_;
};

class Faulty : public ::testing::TestWithParam<std::string> {
 protected:
  Device open() {
    auto real = GetParam() == "opencl" ? open_opencl_driver(0) : open_vulkan_driver(0);
    return Internal::device(
        make_gpu_backend(std::make_unique<FaultyDriver>(std::move(real), faults)));
  }

  Faults faults;
};

INSTANTIATE_TEST_SUITE_P(, Faulty, ::testing::Values("opencl", "vulkan"),
                         [](const auto& test) { return test.param; });

// Two stretches on the GPU, with a weight, around float64 on the CPU.
Tensor two_stretches(const Tensor& x) {
  const Tensor middle = cast(x + counting({3}), DataType::Double);
  return -cast(middle * middle, DataType::Float);
}

TEST_P(Faulty, EachDriverCallMayFailAndTheResultIsStillRight) {
  const Tensor x = counting({3});
  const Graph graph = Graph::capture(two_stretches, {x.info()});
  for (const ErrorCode code : {ErrorCode::DeviceFailure, ErrorCode::OutOfMemory}) {
    int call = 0;
    for (;; ++call) {
      faults = {};
      const Session session(graph, open(), {});
      faults = {call, code};
      EXPECT_THAT(session.run({x})[0].to_vector<float>(), ElementsAre(0, -4, -16)) << call;
      if (!faults.has_failed) break;
      faults.is_passing = code == ErrorCode::OutOfMemory;
      EXPECT_THAT(session.run({x + 1})[0].to_vector<float>(), ElementsAre(-1, -9, -25)) << call;
      EXPECT_THAT(session.warnings(), ElementsAre(HasSubstr("planted fault"))) << call;
    }
    EXPECT_GE(call, 12);
  }
}

TEST_P(Faulty, ARequestThatRunsOutOfMemoryIsTriedAgainWithoutWhatWasKept) {
  const auto negate = [](const Tensor& x) { return -x; };
  const Graph graph = Graph::capture(negate, {{{DataType::Float, {1}}, "x", {0}}});
  const Session session(graph, open(), {.strict = true});
  session.run({counting({2})});
  faults = {.calls_before_failing = 0, .code = ErrorCode::OutOfMemory, .is_passing = true};
  EXPECT_THAT(session.run({counting({3})})[0].to_vector<float>(), ElementsAre(0, -1, -2));
  EXPECT_TRUE(faults.has_failed);
}

TEST_P(Faulty, ARunRecoversWhatItsFirstStageLeftOnTheDevice) {
  const Tensor x = counting({300}, DataType::Int32);
  const Graph graph = ModelBuilder()
                          .input("x", x.info())
                          .weight("zero", counting({1}, DataType::Int32))
                          .node({"Abs", {"x"}, {"large"}})
                          .node({"ReduceMax", {"large"}, {"end"}})
                          .node({"Slice", {"large", "zero", "end"}, {"y"}})
                          .output("y")
                          .load();
  int call = 0;
  do {
    faults = {};
    const Session session(graph, open(), {});
    faults = {call++};
    EXPECT_TRUE(same_bits(session.run({x})[0], slice(x, 0, 0, 299))) << call;
  } while (faults.has_failed);
  EXPECT_GE(call, 12);
}

TEST_P(Faulty, StrictOrALostInputIsAnError) {
  const Device device = open();
  const Tensor x = counting({3});
  const Tensor only_there = x.to(device);
  const Graph graph = Graph::capture([](const Tensor& t) { return -t; }, {x.info()});
  faults.calls_before_failing = 0;
  EXPECT_THAT(([&] { Session(graph, device, {.strict = true}).run({x}); }),
              Fails(ErrorCode::DeviceFailure, "planted fault"));
  EXPECT_THAT(([&] { Session(graph, device, {}).run({only_there}); }),
              Fails(ErrorCode::DeviceFailure, "a tensor is only on"));
}

TEST_P(Faulty, AFallbackIsListedByNodeWithItsReason) {
  const Graph graph = Graph::capture(two_stretches, {counting({3}).info()});
  const Session session(graph, open(), {});
  session.run({counting({3})});
  const std::vector<NodeFinding> fallbacks = session.fallbacks();
  ASSERT_EQ(fallbacks.size(), 3U);
  EXPECT_EQ(fallbacks[1], (NodeFinding{NodeFinding::Kind::FallsBack, "#2", "multiply",
                                       "Mali GPUs have no float64"}));
  EXPECT_EQ(check(graph, session.device()), fallbacks);
}

TEST_P(Faulty, VerifyAcceptsAnyOrderWherePartialResultsOverflow) {
  const auto totals = [](const Tensor& x, const Tensor& y) { return std::vector{prod(x), sum(y)}; };
  const auto alternating = [](float a, float b) {
    return reshape(expand(Tensor::from({a, b}, {2}), {32, 2}), {64});
  };
  const Tensor x = alternating(1e20F, 1e-20F);
  const Session session(Graph::capture(totals, {x.info(), x.info()}), open(), {.verify = true});
  EXPECT_NO_THROW(session.run({x, alternating(3e38F, -3e38F)}));
}

TEST_P(Faulty, VerifyNamesTheFirstNodeThatDiffers) {
  const auto network = [](const Tensor& x) {
    return argmax(sum(matmul(exp(abs(x)), x), {0}, true) * 2);
  };
  const Tensor x = noise({20, 20}, 1);
  const Graph graph = Graph::capture(network, {x.info()});
  EXPECT_TRUE(same_bits(Session(graph, open(), {.verify = true}).run({x})[0], network(x)));

  const auto plant_in = [&](const std::string& kernel) {
    faults.tamper = [kernel](GpuProgramSource& source) {
      const std::size_t use = source.text.rfind("exp_f32(");
      if (source.name.find(kernel) != std::string::npos && use != std::string::npos)
        source.text.insert(use, "1.000002f * ");
    };
  };
  plant_in("exp");
  const auto differs = ::testing::AllOf(Fails(ErrorCode::ResultsDiffer, "node \"#1\" (exp)"),
                                        Fails(ErrorCode::ResultsDiffer, "element [0, 0] is "),
                                        Fails(ErrorCode::ResultsDiffer, "ULP"));
  const Session wrong(graph, open(), {.verify = true});
  EXPECT_THAT([&] { wrong.run({x}); }, differs);

  plant_in("abs_exp");
  const Session wrong_if_fused(
      Graph::capture([](const Tensor& t) { return exp(abs(t)); }, {x.info()}), open(),
      {.verify = true});
  EXPECT_THAT([&] { wrong_if_fused.run({x}); },
              Fails(ErrorCode::ResultsDiffer, "fused they change output"));

  // Under "auto" and with pins too, what is returned is what was checked.
  const Graph three = Graph::capture([](const Tensor& t) { return exp(abs(-t)); }, {x.info()});
  for (PlacementPolicy policy : {PlacementPolicy{Costs{}}, PlacementPolicy{.pins = {{0, kHost}}}}) {
    policy.is_verified = true;
    Runner runner(Internal::state(three), {{Internal::backend(open()), cpu_backend()}, policy});
    EXPECT_THAT([&] { runner.run(std::vector{x}); },
                Fails(ErrorCode::ResultsDiffer, "fused they change output"));
  }
}

}  // namespace
}  // namespace tercet::testing
#endif
