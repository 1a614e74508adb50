#include <random>

#include "support/errors.hpp"
#include "support/model_builder.hpp"
#include "support/scratch_folder.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Kind = NodeFinding::Kind;

ModelBuilder with_x(const Dims& shape = {2}, int opset = 17) {
  return ModelBuilder(opset).input("x", {DataType::Float, shape});
}

ModelBuilder flattening_model() {
  return with_x({kDynamic, 2, 3})
      .weight("zero", Tensor::from<std::int32_t>({0}, {1}))
      .weight("one", Tensor::from<std::int32_t>({1}, {1}))
      .weight("rest", Tensor::from<std::int64_t>({-1}, {1}))
      .node({"Shape", {"x"}, {"shape"}})
      .node({"Slice", {"shape", "zero", "one", "", "one"}, {"batch"}})
      .node({"Concat", {"batch", "rest"}, {"flat"}, {{"axis", 0}}})
      .node({"Reshape", {"x", "flat"}, {"y"}})
      .output("y");
}

TEST(Importer, WorksOutShapesForEachBatchSize) {
  const Session session(flattening_model().load());
  EXPECT_EQ(to_string(session.graph().inputs()[0]), "float32[?, 2, 3]");
  for (const int batch : {1, 4, 1}) {
    EXPECT_TRUE(same_bits(session.run({counting({batch, 2, 3})})[0], counting({batch, 6})));
  }
}

TEST(Importer, AWeightListedAsAnInputNeedNotBeGiven) {
  const Tensor weight = Tensor::from<float>({10, 20}, {2});
  const Graph graph = with_x()
                          .input("w", weight.info())
                          .weight("w", weight)
                          .node({"Add", {"x", "w"}, {"y"}})
                          .output("y")
                          .load();
  EXPECT_THAT(Session(graph).run({counting({2})})[0].to_vector<float>(), ElementsAre(10, 21));
}

TEST(Importer, SuchAWeightIsAConstantUntilARunNamesIt) {
  const Tensor x = counting({2});
  const Session session(with_x()
                            .input("w", x.info())
                            .weight("w", x + 1)
                            .node({"ReduceSum", {"w"}, {"total"}})
                            .node({"Add", {"x", "total"}, {"y"}})
                            .output("y")
                            .load());
  const auto kernels_for = [&](const std::vector<NamedTensor>& inputs, float total) {
    session.run(inputs);
    start_trace();
    EXPECT_THAT(session.run(inputs)[0].to_vector<float>(), ElementsAre(total, total + 1));
    stop_trace();
    return kernel_profile().size();
  };
  EXPECT_EQ(kernels_for({{"w", x * 7}, {"x", x}}, 7), 2U);
  EXPECT_EQ(kernels_for({{"x", x}}, 3), 1U);
  const std::vector<NamedTensor> too_long{{"x", x}, {"w", counting({3})}};
  EXPECT_THAT([&] { session.run(too_long); }, Rejects("input \"w\" is float32[3]"));
}

TEST(Importer, TheLoadErrorNamesEachMissingOperatorOnce) {
  ModelBuilder model = with_x();
  int number = 0;
  for (const char* op : {"Teleport", "Levitate", "Teleport", "Vanish", "Levitate", "Teleport"})
    model.node({op, {"x"}, {std::to_string(number++)}});
  EXPECT_THAT([&] { Session(model.output("5").load()); },
              Fails(ErrorCode::Unsupported,
                    "node \"#0\" (Teleport, the first of 3 nodes): this operator is not supported; "
                    "also unsupported: Levitate (2 nodes), Vanish"));
}

TEST(Importer, NodesMayComeInAnyOrder) {
  const Graph graph =
      with_x().node({"Neg", {"sum"}, {"y"}}).node({"Add", {"x", "x"}, {"sum"}}).output("y").load();
  EXPECT_THAT(Session(graph).run({counting({2})})[0].to_vector<float>(), ElementsAre(0, -2));
}

TEST(Importer, RefusesAGraphThatIsNotWellFormed) {
  const auto loading = [](ModelBuilder model) {
    return [model = model.output("y")] { model.load(); };
  };
  const auto invalid = [](const char* text) { return Fails(ErrorCode::InvalidFile, text); };
  EXPECT_THAT(loading(with_x()), invalid("nothing defines tensor \"y\""));
  EXPECT_THAT(loading(with_x().node({"Neg", {"z"}, {"y"}})),
              invalid("nothing defines tensor \"z\""));
  EXPECT_THAT(loading(with_x().node({"Neg", {"y"}, {"y"}})), invalid("cycle"));
  EXPECT_THAT(loading(with_x().node({"Neg", {"x"}, {"x"}})), invalid("\"x\" is defined twice"));
  EXPECT_THAT(loading(with_x().node({"Add", {"x", ""}, {"y"}})), invalid("input 1 is missing"));
  EXPECT_THAT(loading(with_x().node({"Neg", {"x", "x"}, {"y"}})), invalid("takes at most 1"));
  EXPECT_THAT(loading(with_x().node({"Cast", {"x"}, {"y"}})), invalid("attribute to is missing"));
  EXPECT_THAT(loading(with_x().node({"Cast", {"x"}, {"y"}, {{"to", "1"}}})), invalid("wrong type"));
}

TEST(Importer, AnErrorInARunNamesItsNodeOnOneLine) {
  const Session session(
      with_x().node({"ArgMax", {"x"}, {"y"}, {{"axis", 3}}, "größte\nZahl"}).output("y").load());
  EXPECT_THAT(
      [&] { session.run({counting({2})}); },
      Rejects("node \"größte\\nZahl\" (ArgMax): argmax: axis 3 is out of range for rank 1"));
}

TEST(Importer, TheMeanOfIntegersTruncates) {
  const Tensor x = Tensor::from({INT32_MAX, INT32_MAX, -3, 0}, {2, 2});
  const Graph graph = ModelBuilder()
                          .input("x", x.info())
                          .node({"ReduceMean", {"x"}, {"y"}, {{"axes", Dims{1}}}})
                          .output("y")
                          .load();
  EXPECT_THAT(Session(graph).run({x})[0].to_vector<std::int32_t>(), ElementsAre(INT32_MAX, -1));
}

TEST(Importer, RefusesAxesThatAreMissingOrRepeated) {
  const auto running = [](const NodeText& node) {
    return [=] { Session(with_x({2}, 9).node(node).output("y").load()).run({counting({2})}); };
  };
  EXPECT_THAT(running({"Unsqueeze", {"x"}, {"y"}}), Rejects("axes is required"));
  const std::vector<Attribute> twice{
      {"starts", Dims{0, 0}}, {"ends", Dims{1, 1}}, {"axes", Dims{0, -1}}};
  EXPECT_THAT(running({"Slice", {"x"}, {"y"}, twice}), Rejects("twice"));
}

TEST(Check, BlamesAGuessedExtentForShapesButNotForTypes) {
  const Graph graph = with_x({kDynamic})
                          .node({"Not", {"x"}, {"a"}})
                          .weight("pair", Tensor::from<std::int64_t>({2}, {1}))
                          .node({"Reshape", {"x", "pair"}, {"b"}})
                          .output("b")
                          .load();
  const std::vector<NodeFinding> findings = check(graph, Device());
  ASSERT_EQ(findings.size(), 2U);
  EXPECT_EQ(findings[0].kind, Kind::CannotRun);
  EXPECT_EQ(findings[1].kind, Kind::Unchecked);
}

TEST(Check, ListsEveryNodeThatCannotRun) {
  const Graph graph = with_x()
                          .node({"Teleport", {"x"}, {"a"}, {}, "first"})
                          .node({"Neg", {"a"}, {"b"}})
                          .node({"Relu", {"b"}, {"c"}, {}, "", "com.example"})
                          .node({"Add", {"x", "x"}, {"d"}, {{"broadcast", 1}}})
                          .node({"Not", {"x"}, {"e"}})
                          .output("c")
                          .load();
  const std::vector<NodeFinding> findings = check(graph, Device());
  ASSERT_EQ(findings.size(), 5U);
  EXPECT_EQ(findings[0],
            (NodeFinding{Kind::CannotRun, "first", "Teleport", "this operator is not supported"}));
  EXPECT_EQ(findings[1].kind, Kind::Unreached);
  EXPECT_THAT(findings[2].reason, HasSubstr("com.example"));
  EXPECT_THAT(findings[3].reason, HasSubstr("attribute \"broadcast\""));
  EXPECT_THAT(findings[4].reason, HasSubstr("it must be bool"));
  EXPECT_THAT([&] { Session{graph}; }, Fails(ErrorCode::Unsupported, "\"first\" (Teleport)"));
  EXPECT_TRUE(check(flattening_model().load(), Device()).empty());
}

TEST(Importer, RefusesEveryTruncation) {
  const std::string whole = flattening_model().bytes();
  const ScratchFolder folder;
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT([&] { load_onnx(folder.write("cut.onnx", whole.substr(0, size))); },
                Fails(ErrorCode::InvalidFile, "truncated"))
        << size;
  }
}

TEST(Importer, ADamagedModelRunsOrGivesOneLine) {
  const std::string whole = flattening_model().bytes();
  const ScratchFolder folder;
  std::mt19937 random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    std::string damaged = whole;
    damaged[random() % damaged.size()] = static_cast<char>(random());
    try {
      Session(load_onnx(folder.write("model.onnx", damaged))).run({counting({2, 2, 3})});
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), ::testing::Not(HasSubstr("\n"))) << trial;
    }
  }
}

}  // namespace
}  // namespace tercet::testing
