#include <atomic>
#include <thread>

#include "core/kernels/element_op.hpp"
#include "support/errors.hpp"
#include "support/every_device.hpp"
#include "support/model_builder.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

using ::testing::ElementsAre;

TERCET_DEVICE_SUITE(Sessions, test_devices());
TERCET_DEVICE_SUITE(Routes, cpu_and_one_gpu());
TERCET_DEVICE_SUITE(GpuSessions, test_gpus());

TEST_P(Routes, DirectCapturedAndImportedGiveTheSameBits) {
  // Sums of whole numbers are exact, whatever their order.
  const Tensor filters = round(noise({6, 4, 3}, 1));
  const Tensor projection = round(noise({35, 9}, 2)) / 64;
  const auto network = [&](const Tensor& x) {
    const Tensor safe = round(where(isnan(log(x)), x, exp(x)));
    const Tensor features = convolution(safe, filters.to(x.device()));
    const Tensor scores = tanh(matmul(features, projection.to(x.device())));
    return std::vector{sum(scores, {1}), cast(sin(transpose(scores)), DataType::Float16),
                       arg_min_max(scores, {ArgMinMaxFunction::Max, 2, DataType::Int64, true})};
  };
  const Tensor x = noise({2, 4, 37}, 3);
  const Graph imported = ModelBuilder()
                             .input("x", x.info())
                             .weight("filters", filters)
                             .weight("projection", projection)
                             .weight("axes", Tensor::from<std::int64_t>({1}, {1}))
                             .node({"Log", {"x"}, {"log"}})
                             .node({"IsNaN", {"log"}, {"negative"}})
                             .node({"Exp", {"x"}, {"exp"}})
                             .node({"Where", {"negative", "x", "exp"}, {"chosen"}})
                             .node({"Round", {"chosen"}, {"safe"}})
                             .node({"Conv", {"safe", "filters"}, {"features"}})
                             .node({"MatMul", {"features", "projection"}, {"projected"}})
                             .node({"Tanh", {"projected"}, {"scores"}})
                             .node({"ReduceSum", {"scores", "axes"}, {"total"}, {{"keepdims", 0}}})
                             .node({"Transpose", {"scores"}, {"turned"}})
                             .node({"Sin", {"turned"}, {"wave"}})
                             .node({"Cast", {"wave"}, {"half"}, {{"to", 10}}})
                             .node({"ArgMax", {"scores"}, {"label"}, {{"axis", 2}}})
                             .output("total")
                             .output("half")
                             .output("label")
                             .load();

  const std::vector<Tensor> direct = network(x.to(device()));
  for (const Graph& graph : {Graph::capture(network, {x.info()}), imported}) {
    const std::vector<Tensor> outputs = Session(graph, strict_options()).run({x});
    ASSERT_EQ(outputs.size(), direct.size());
    for (std::size_t i = 0; i < direct.size(); ++i)
      EXPECT_TRUE(same_bits(outputs[i], direct[i])) << i;
  }
}

TEST_P(Routes, EachElementwiseOperatorGivesTheSameBitsThreeWays) {
  for (const ElementOpRow& row : element_ops()) {
    if (row.onnx_name.empty()) continue;
    const DataType type = row.types.members().front();
    std::vector<Tensor> inputs;
    std::vector<CaptureInput> examples;
    NodeText node{std::string(row.onnx_name), {}, {"y"}};
    ModelBuilder model;
    for (int i = 0; i < row.arity(); ++i) {
      inputs.push_back(cast(relu(noise({5, 7}, i)) * 9, type).to(device()));
      examples.emplace_back(inputs.back().info());
      model.input(node.inputs.emplace_back(i + 1, 'x'), inputs.back().info());
    }
    const auto call = [&](const std::vector<Tensor>& operands) {
      return std::vector{compute(row.descriptor(), operands)};
    };
    for (const Graph& graph :
         {Graph::capture_list(call, examples), model.node(node).output("y").load()}) {
      EXPECT_TRUE(same_bits(Session(graph, strict_options()).run(inputs)[0], call(inputs)[0]))
          << row.name;
    }
  }
}

TEST_P(Sessions, TakeInputsByNameInAnyLayoutFromAnyDevice) {
  const TensorInfo info{DataType::Float, {2}};
  const Session session(Graph::capture(subtract, {{info, "a"}, {info, "b"}}), strict_options());
  const Tensor tail = slice(counting({9}).to(device()), 0, 7, 9);
  const Tensor stepped = slice(counting({4}), 0, 0, 4, 2);
  EXPECT_THAT(session.run({{"b", stepped}, {"a", tail}})[0].to_vector<float>(), ElementsAre(7, 6));
}

TEST_P(Sessions, ServeAnyNumberOfShapesAlongADynamicAxis) {
  const auto total = [](const Tensor& x) { return sum(x, {0}); };
  const Session session(Graph::capture(total, {{{DataType::Float, {1, 2}}, "x", {0}}}),
                        strict_options());
  for (int round = 0; round < 2; ++round) {
    for (int rows = 0; rows < 40; ++rows) {
      EXPECT_THAT(session.run({counting({rows, 2})})[0].to_vector<float>(),
                  ElementsAre(rows * (rows - 1), rows * rows));
    }
  }
}

TEST_P(Sessions, ComputeAShapeThatDependsOnDataOnTheirDevice) {
  // Keeps as many of the first elements as there are positive ones.
  const Graph graph = ModelBuilder()
                          .input("x", {DataType::Int64, {1000}})
                          .weight("zero", counting({1}, DataType::Int64))
                          .node({"Relu", {"x"}, {"kept"}})
                          .node({"Sign", {"kept"}, {"ones"}})
                          .node({"ReduceSum", {"ones"}, {"count"}})
                          // No GPU has float64, but this feeds only a shape, and so is no fallback.
                          .node({"Cast", {"count"}, {"real"}, {{"to", 11}}})
                          .node({"Cast", {"real"}, {"end"}, {{"to", 7}}})
                          .node({"Slice", {"kept", "zero", "end"}, {"front"}})
                          .node({"Neg", {"front"}, {"y"}})
                          .output("y")
                          .output("count")
                          .load();
  const Session session(graph, strict_options());
  for (const std::int64_t positives : {3, 0, 700, 3}) {
    const Tensor x = positives - counting({1000}, DataType::Int64);
    const std::int64_t before = device().counters().dispatches;
    const std::vector<Tensor> outputs = session.run({x});
    EXPECT_TRUE(same_bits(outputs[0], -slice(x, 0, 0, positives)));
    EXPECT_THAT(outputs[1].to_vector<std::int64_t>(), ElementsAre(positives));
    EXPECT_EQ(device().counters().dispatches - before >= 3, GetParam().name != "cpu");
  }
}

TEST_P(Sessions, WriteOutputsInTheMemoryThatTheyAreOffered) {
  const auto both = [](const Tensor& x) { return std::vector{-x, x + x}; };
  const Session session(Graph::capture(both, {{{DataType::Float, {1}}, "x", {0}}}),
                        strict_options());
  const Tensor x = counting({3}) + 1;
  Tensor own;
  const auto first_only = [&](std::size_t output, const TensorInfo& info) {
    return output == 0 ? own = Tensor::empty(info) : Tensor();
  };
  EXPECT_THAT(session.run({{"x", x}}, first_only)[1].to_vector<float>(), ElementsAre(2, 4, 6));
  EXPECT_THAT(own.to_vector<float>(), ElementsAre(-1, -2, -3));
  const auto the_input = [&](std::size_t, const TensorInfo&) -> const Tensor& { return x; };
  EXPECT_THAT([&] { session.run({{"x", x}}, the_input); }, Rejects("overlaps an input"));
}

TEST_P(Sessions, GiveOutputsThatAliasNothing) {
  const Tensor weight = counting({2});
  const auto passes_on = [&](const Tensor& x) {
    const Tensor negated = -x;
    return std::vector{x, weight, negated, negated, slice(negated, 0, 1, 2)};
  };
  const Tensor x = (counting({2}) + 5).to(device());
  const Session session(Graph::capture(passes_on, {x.info()}), strict_options());
  weight.data<float>()[0] = 99;
  const std::vector<std::vector<float>> expected{{5, 6}, {0, 1}, {-5, -6}, {-5, -6}, {-6}};
  for (int round = 0; round < 2; ++round) {
    const std::vector<Tensor> outputs = session.run({x});
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      EXPECT_EQ(outputs[i].to_vector<float>(), expected[i]) << i;
      compute_into(Binary{BinaryOp::Add}, {outputs[i], outputs[i]}, outputs[i]);
    }
  }
}

TEST_P(Sessions, MayBeSharedByThreadsOrEachHaveTheirOwn) {
  const auto twice = [](const Tensor& x) { return x + x; };
  const Session session(Graph::capture(twice, {{{DataType::Float, {1}}, "x", {0}}}),
                        strict_options());
  std::atomic<int> right{0};
  std::vector<std::thread> threads;
  threads.reserve(8);
  for (int thread = 0; thread < 8; ++thread) {
    threads.emplace_back([&, thread] {
      const Session own(session.graph(), strict_options());
      for (int run = 0; run < 10; ++run) {
        const Tensor x = noise({100000 + run % 3}, thread);
        if (same_bits((run % 3 == 0 ? own : session).run({x})[0], x * 2)) ++right;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(right, 80);
}

TEST_P(GpuSessions, MoveOnlyTheirInputsAndOutputsOnceTheWeightsAreThere) {
  const Tensor weights = noise({16, 16}, 1);
  const auto layer = [&](const Tensor& x) {
    exp(x);  // Nothing needs this.
    return tanh(matmul(x, weights));
  };
  const Session session(Graph::capture(layer, {{{DataType::Float, {1, 16}}, "x", {0}}}),
                        strict_options());
  session.run({noise({4, 16}, 2)});
  const DeviceCounters before = device().counters();
  const Tensor y = session.run({noise({8, 16}, 3)})[0];
  const DeviceCounters after = device().counters();
  EXPECT_EQ(y.device(), Device());
  EXPECT_EQ(after.dispatches - before.dispatches, 1);
  EXPECT_EQ(after.bytes_uploaded - before.bytes_uploaded, 8 * 16 * 4);
  EXPECT_EQ(after.bytes_downloaded - before.bytes_downloaded, 8 * 16 * 4);
  EXPECT_EQ(session.run({y.to(device())})[0].device(), device());
}

TEST_P(GpuSessions, KeepTheirWorkOnTheGpuHoweverManyShapesDependOnIt) {
  // Each slice ends at a maximum over the one before.
  const Tensor x = counting({400}, DataType::Int32);
  ModelBuilder model =
      ModelBuilder().input("0", x.info()).weight("zero", counting({1}, DataType::Int32));
  for (int i = 0; i < 70; ++i) {
    const std::string last = std::to_string(i);
    model.node({"ReduceMax", {last}, {"end" + last}})
        .node({"Slice", {last, "zero", "end" + last}, {std::to_string(i + 1)}});
  }
  const Session session(model.output("70").load(), strict_options());
  const std::int64_t before = device().counters().dispatches;
  EXPECT_TRUE(same_bits(session.run({x})[0], slice(x, 0, 0, 330)));
  EXPECT_GE(device().counters().dispatches - before, 70);
}

TEST_P(Sessions, EndAtAnInterruptAndRunAgain) {
  const Tensor x = counting({4, 4});
  const auto twice = [](const Tensor& t) { return matmul(matmul(t, t), t); };
  const Session session(Graph::capture(twice, {x.info()}), strict_options());
  {
    const InterruptCheck check([calls = 0]() mutable {
      if (++calls == 2) throw std::logic_error("interrupted");
    });
    EXPECT_THROW(session.run({x}), std::logic_error);
  }
  EXPECT_TRUE(same_bits(session.run({x})[0], twice(x)));
}

TEST(Session, RejectsInputsThatTheGraphDoesNotTake) {
  const auto negate = [](const Tensor& x) { return -x; };
  const Session session(Graph::capture(negate, {{{DataType::Float, {1, 3}}, "x", {0}}}));
  const Tensor x = counting({2, 3});
  EXPECT_THAT(
      [&] {
        session.run({counting({2, 4})});
      },
      Rejects("input \"x\" is float32[2, 4], but the graph takes float32[?, 3]"));
  EXPECT_THAT([&] { session.run({counting({3})}); }, Rejects("float32[3]"));
  EXPECT_THAT([&] { session.run({cast(x, DataType::Int32)}); }, Rejects("int32[2, 3]"));
  EXPECT_THAT(([&] { session.run({x, x}); }), Rejects("the number of inputs is 2"));
  EXPECT_THAT(([&] { session.run({{"y", x}}); }), Rejects("no input \"y\"; it takes \"x\""));
  EXPECT_THAT(([&] { session.run({{"x", x}, {"x", x}}); }), Rejects("given twice"));
  EXPECT_THAT([&] { session.run(std::vector<NamedTensor>()); }, Rejects("\"x\" is missing"));
}

TEST(Capture, TakesAConstantAsItWasAtEachUse) {
  const auto factorial = [](Tensor x) {
    const Tensor factor = counting({1});
    for (const float value : {2, 3, 4}) {
      factor.data<float>()[0] = value;
      x = x * factor;
    }
    return x;
  };
  const Session session(Graph::capture(factorial, {TensorInfo{DataType::Float, {2}}}));
  EXPECT_THAT(session.run({counting({2})})[0].to_vector<float>(), ElementsAre(0, 24));
}

TEST(Capture, TensorsHaveNoValuesAndDoNotEscape) {
  const TensorInfo info{DataType::Float, {2}};
  const auto peeks = [](const Tensor& x) { return Tensor::from(x.to_vector<float>(), {2}); };
  EXPECT_THAT([&] { Graph::capture(peeks, {info}); }, Rejects("no values to read"));

  Tensor escaped;
  Graph::capture([&](const Tensor& x) { return escaped = x; }, {info});
  EXPECT_THAT([&] { exp(escaped); }, Rejects("after the capture ended"));
  const auto mixes = [&](const Tensor& x) { return x + escaped; };
  EXPECT_THAT([&] { Graph::capture(mixes, {info}); }, Rejects("used in another"));
}

}  // namespace
}  // namespace tercet::testing
