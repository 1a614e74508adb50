// Which plans a session keeps.
#include <gtest/gtest.h>

#include "planning.hpp"
#include "support/model_builder.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

TEST(PlanCache, KeysPlansByShapesAndByTheValuesThatTheHostRead) {
  const Graph graph = ModelBuilder()
                          .input("x", {DataType::Float, {kDynamic}})
                          .input("shape", {DataType::Int64, {2}})
                          .node({"Abs", {"shape"}, {"magnitude"}})
                          .node({"Reshape", {"x", "magnitude"}, {"y"}})
                          .output("y")
                          .load();
  FirstStagePlanner planner(graph);
  const Tensor shape = Tensor::from<std::int64_t>({2, 3}, {2});
  const std::vector inputs{counting({6}), shape};
  const auto first = planner.plan_for(inputs);
  EXPECT_EQ(first->output_infos()[0].shape, (Dims{2, 3}));

  shape.data<std::int64_t>()[0] = -2;
  EXPECT_EQ(planner.plan_for(inputs), first);
  std::swap(shape.data<std::int64_t>()[0], shape.data<std::int64_t>()[1]);
  EXPECT_EQ(planner.plan_for(inputs)->output_infos()[0].shape, (Dims{3, 2}));
}

TEST(PlanCache, DropsTheLeastRecentlyUsedPlan) {
  const auto negate = [](const Tensor& x) { return -x; };
  const Graph graph = Graph::capture(negate, {{{DataType::Float, {1}}, "x", {0}}});
  FirstStagePlanner planner(graph);
  const auto plan_for = [&](std::size_t size) {
    return std::weak_ptr(planner.plan_for({counting({static_cast<std::int64_t>(size)})}));
  };
  const auto used_again = plan_for(100);
  const auto forgotten = plan_for(101);
  plan_for(100);
  for (std::size_t size = 2; size <= PlanCache::kMostPlans; ++size) plan_for(size);
  EXPECT_FALSE(used_again.expired());
  EXPECT_TRUE(forgotten.expired());
}

TEST(PlanCache, KeepsPlansThatHoldALargeMaskOnlyIfTheirShapesComeBack) {
  const Graph graph = ModelBuilder()
                          .input("x", {DataType::Float, {kDynamic, kDynamic}})
                          .node({"Shape", {"x"}, {"shape"}})
                          .node({"ConstantOfShape", {"shape"}, {"zeros"}})
                          .node({"EyeLike", {"zeros"}, {"mask"}})
                          .node({"Add", {"x", "mask"}, {"y"}})
                          .output("y")
                          .load();
  FirstStagePlanner planner(graph);
  const auto kept_after_a_round = [&] {
    std::vector<std::weak_ptr<const Plan>> plans;
    for (std::int64_t length = 2000; length < 2007; ++length)
      plans.push_back(planner.plan_for({Tensor::empty({DataType::Float, {length, length}})}));
    EXPECT_FALSE(plans.back().expired());
    return std::ranges::count_if(plans, [](const auto& plan) { return !plan.expired(); });
  };
  EXPECT_EQ(kept_after_a_round(), 1);
  // Each mask has over 15 MiB, and there are 64 MiB for all but the latest.
  EXPECT_EQ(kept_after_a_round(), 5);
}

}  // namespace
}  // namespace tercet::testing
