// What it costs when a plan depends on values: a branch, or the count of a result.
#include "support/every_device.hpp"
#include "support/model_builder.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

TERCET_DEVICE_SUITE(ValueDependence, test_gpus());

constexpr std::int64_t kLength = 4096;

TEST_P(ValueDependence, PlansShareWhatABranchDerivesFromItsWeights) {
  const Tensor weight = counting({kLength});
  const Subgraph then = ModelBuilder()
                            .weight("w", weight)
                            .node({"Neg", {"w"}, {"derived"}})
                            .node({"Add", {"x", "derived"}, {"sum"}})
                            .output("sum")
                            .as_subgraph();
  const Subgraph otherwise = ModelBuilder().output("x").as_subgraph();
  const Graph graph =
      ModelBuilder()
          .input("x", {DataType::Float, {kDynamic, 1}})
          .input("c", {DataType::Bool, {}})
          .node({"If", {"c"}, {"y"}, {{"then_branch", then}, {"else_branch", otherwise}}})
          .output("y")
          .load();
  const Session session(graph, strict_options());
  const std::int64_t before = device().counters().bytes_uploaded;
  for (const int rows : {1, 2, 3}) {
    const Tensor x = counting({rows, 1});
    EXPECT_TRUE(same_bits(session.run({x, Tensor::from({true}, {})})[0], x - weight));
    EXPECT_TRUE(same_bits(session.run({x, Tensor::from({false}, {})})[0], x));
  }
  EXPECT_EQ((device().counters().bytes_uploaded - before) / (4 * kLength), 1);
}

TEST_P(ValueDependence, ANewCountMovesNoLargeTensorAndCompilesNothing) {
  const Graph graph = ModelBuilder()
                          .input("x", {DataType::Float, {kLength}})
                          .node({"Relu", {"x"}, {"kept"}})
                          .node({"NonZero", {"kept"}, {"y"}})
                          .output("y")
                          .load();
  const Session session(graph, strict_options());
  const auto expect_first = [&](int count) {
    const Tensor x = count - counting({kLength});
    const Tensor y = session.run({x})[0];
    EXPECT_EQ(y.device().info().name, "cpu");
    EXPECT_TRUE(same_bits(y, counting({1, count}, DataType::Int64)));
  };
  expect_first(9);
  for (const int count : {11, 0, 13, 9}) {
    const DeviceCounters before = device().counters();
    expect_first(count);
    const DeviceCounters after = device().counters();
    EXPECT_EQ(after.compiles + after.cache_hits, before.compiles + before.cache_hits);
    EXPECT_EQ(after.bytes_uploaded - before.bytes_uploaded, 4 * kLength);
    EXPECT_EQ(after.bytes_downloaded - before.bytes_downloaded, 4 + 8 * count);
  }
}

}  // namespace
}  // namespace tercet::testing
