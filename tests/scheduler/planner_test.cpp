#include "scheduler/planner.hpp"

#include "scheduler/direct.hpp"
#include "scheduler/planning/findings.hpp"
#include "support/errors.hpp"
#include "support/every_device.hpp"
#include "support/model_builder.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

using ::testing::ElementsAre;

TERCET_DEVICE_SUITE(Fallbacks, test_gpus());

// A real GPU that has no reductions.
class NoReductions final : public Backend {
 public:
  explicit NoReductions(const Device& device) : real_(Internal::backend(device)) {}

  Status supports(const KernelSpec& spec) const override {
    if (!std::holds_alternative<ReducePrimitive>(spec.primitive)) return real_->supports(spec);
    return {ErrorCode::Unsupported, "no reductions here"};
  }

  const DeviceInfo& info() const override { return real_->info(); }
  DeviceCounters counters() const override { return real_->counters(); }
  BufferPtr allocate(std::size_t bytes) override { return real_->allocate(bytes); }
  void upload(std::span<const std::byte> from, const BufferPtr& to, std::size_t offset) override {
    real_->upload(from, to, offset);
  }
  void download(const BufferPtr& from, std::size_t offset, std::span<std::byte> to) override {
    real_->download(from, offset, to);
  }
  Routine prepare(const KernelSpec& spec) override { return real_->prepare(spec); }
  void flush() override {
    ++flushes;
    real_->flush();
  }
  void finish() override { real_->finish(); }

  int flushes = 0;

 private:
  BackendPtr real_;
};

Targets on_cpu() { return {Internal::backend(Device()), Internal::backend(Device())}; }

Graph centring_graph() {
  const auto centre = [](const Tensor& x) {
    const Tensor doubled = x + x;
    const Tensor middle = mean(doubled);
    return std::vector{doubled - middle, middle};
  };
  return Graph::capture(centre, {TensorInfo{DataType::Float, {3}}});
}

TEST_P(Fallbacks, RunOnTheCpuWithAStatedReason) {
  const Graph graph = centring_graph();
  const auto gpu = std::make_shared<NoReductions>(device());
  const Targets targets{gpu, on_cpu().cpu};
  Planner planner(Internal::state(graph), targets, false);
  const std::vector inputs{counting({3})};
  const std::int64_t before = device().counters().dispatches;
  const std::vector<Tensor> outputs = planner.plan_for(inputs)->run(inputs);

  EXPECT_EQ(device().counters().dispatches - before, 2);
  EXPECT_EQ(gpu->flushes, 1);
  EXPECT_THAT(outputs[0].to_vector<float>(), ElementsAre(-2, 0, 2));
  EXPECT_THAT(outputs[1].data<float>()[0], 2);
  const NodeFinding expected{NodeFinding::Kind::FallsBack, "#1", "mean", "no reductions here"};
  EXPECT_THAT(planner.fallbacks(), ElementsAre(expected));
  EXPECT_THAT(survey(Internal::state(graph), *targets.device, targets.cpu), ElementsAre(expected));
}

TEST_P(Fallbacks, AreAnErrorWhenStrict) {
  const Graph graph = centring_graph();
  Planner planner(Internal::state(graph), {std::make_shared<NoReductions>(device()), on_cpu().cpu},
                  true);
  EXPECT_THAT([&] { planner.plan_for(std::vector{counting({3})}); },
              Fails(ErrorCode::Unsupported, "strict forbids the CPU: no reductions here"));
}

TEST(Planner, KeysPlansByShapesAndByTheValuesThatTheHostRead) {
  const Graph graph = ModelBuilder()
                          .input("x", {DataType::Float, {kDynamic}})
                          .input("shape", {DataType::Int64, {2}})
                          .node({"Abs", {"shape"}, {"magnitude"}})
                          .node({"Reshape", {"x", "magnitude"}, {"y"}})
                          .output("y")
                          .load();
  Planner planner(Internal::state(graph), on_cpu(), true);
  const Tensor shape = Tensor::from<std::int64_t>({2, 3}, {2});
  const std::vector inputs{counting({6}), shape};
  const auto first = planner.plan_for(inputs);
  EXPECT_EQ(first->run(inputs)[0].shape(), (Dims{2, 3}));

  shape.data<std::int64_t>()[0] = -2;
  EXPECT_EQ(planner.plan_for(inputs), first);
  std::swap(shape.data<std::int64_t>()[0], shape.data<std::int64_t>()[1]);
  EXPECT_EQ(planner.plan_for(inputs)->run(inputs)[0].shape(), (Dims{3, 2}));
}

TEST(Planner, DropsTheLeastRecentlyUsedPlan) {
  const auto negate = [](const Tensor& x) { return -x; };
  const Graph graph = Graph::capture(negate, {{{DataType::Float, {1}}, "x", {0}}});
  Planner planner(Internal::state(graph), on_cpu(), true);
  const auto plan_for = [&](std::size_t size) {
    return std::weak_ptr(
        planner.plan_for(std::vector{counting({static_cast<std::int64_t>(size)})}));
  };
  const auto used_again = plan_for(0);
  const auto forgotten = plan_for(1);
  plan_for(0);
  for (std::size_t size = 2; size <= Planner::kMaxPlans; ++size) plan_for(size);
  EXPECT_FALSE(used_again.expired());
  EXPECT_TRUE(forgotten.expired());
}

}  // namespace
}  // namespace tercet::testing
