// Graphs over tensors that are not Strided.
#include "samples.hpp"
#include "support/errors.hpp"
#include "support/every_device.hpp"

namespace tercet::testing {
namespace {

using Tensors = std::vector<Tensor>;
using ::testing::HasSubstr;

TERCET_DEVICE_SUITE(CapturedLayouts, cpu_and_one_gpu());

void expect_same_results(const Session& session, const Graph::ListFunction& function,
                         const Tensors& inputs) {
  Tensors moved;
  for (const Tensor& input : inputs) moved.push_back(input.to(session.device()));
  const Tensors expected = function(moved);
  for (const Tensors& given : {inputs, moved}) {
    const Tensors got = session.run(given);
    for (std::size_t i = 0; i < got.size(); ++i) {
      EXPECT_EQ(got[i].info(), expected[i].info()) << "output " << i;
      EXPECT_TRUE(same_values(got[i], expected[i])) << "output " << i;
    }
  }
  EXPECT_THAT(session.fallbacks(), ::testing::IsEmpty());
}

Tensor random_matrix(Random& random, Layout layout, int least_stored) {
  const Tensor values = whole_numbers({6, 8}, random);
  return SparseSample{where(less(values, least_stored), 0, values), {{2, 2}}}.in(layout, random);
}

TEST_P(CapturedLayouts, OneSessionTakesAnySparsePattern) {
  Random random(1);
  const auto function = [](const Tensors& in) {
    const Tensor x = abs(in[0]) * 2;
    return Tensors{x,
                   sum(x, {0}),
                   argmin(x, 1),
                   matmul(x, in[1]),
                   to_layout(x, Layout::Strided),
                   to_layout(x, Layout::SparseBsc, {{3, 2}}),
                   select(greater(x, 2), x, in[2])};
  };
  for (const Layout layout : kSparseLayouts) {
    const Tensor b = whole_numbers({8, 5}, random);
    const TensorInfo info = random_matrix(random, layout, 0).info();
    const Session session(Graph::capture_list(function, {info, b.info(), info}), strict_options());
    for (const int least_stored : {-1, 2, 9}) {
      const Tensor x = random_matrix(random, layout, least_stored);
      expect_same_results(session, function, {x, b, -x});
    }
    EXPECT_THAT(
        [&] {
          session.run({random_matrix(random, layout, 3), b, random_matrix(random, layout, -3)});
        },
        Rejects("store different elements"));
  }
}

TEST_P(CapturedLayouts, OneSessionTakesAnyJaggedBatch) {
  Random random(2);
  const Tensor weights = whole_numbers({3, 4}, random);
  const auto function = [&](const Tensors& in) {
    const Tensor x = matmul(in[0], weights.to(in[0].device())) + 1;
    const Tensor padded = to_padded(x);
    return Tensors{softmax(x, {1}), sum(x, {1}), argmax(x, 1), padded, to_layout_of(-padded, x)};
  };
  const TensorInfo example{
      DataType::Float, {2, kRagged, 3}, Layout::Jagged, {.index_type = DataType::Int32}};
  const Session session(Graph::capture_list(function, {{example, "rows", {0}}}), strict_options());
  for (int batch = 0; batch < 3; ++batch)
    expect_same_results(session, function, {random_jagged(random, {3})});
}

TEST_P(CapturedLayouts, PrunedWeightsAreConstantsAndVerify) {
  Random random(3);
  const Tensor weights = random_matrix(random, Layout::SparseBsr, 1);
  const Tensor kernel = noise({6, 5, 3, 3}, 1);
  const auto function = [&](const Tensors& in) {
    const Device home = in[0].device();
    const Tensor blocked = to_layout(in[1], Layout::Mkldnn, {{4}});
    return Tensors{relu(matmul(in[0], weights.to(home))),
                   relu(convolution(blocked, kernel.to(home)))};
  };
  const Tensor images = noise({1, 5, 6, 6}, 2);
  SessionOptions options = strict_options();
  options.verify = true;
  const Session session(
      Graph::capture_list(function, {{{DataType::Float, {1, 6}}, "x", {0}}, images.info()}),
      options);
  for (const std::int64_t rows : {1, 7})
    expect_same_results(session, function, {noise({rows, 6}, 3), images});
}

TEST_P(CapturedLayouts, ShowInTheTrace) {
  Random random(4);
  const Tensor x = random_matrix(random, Layout::SparseCsr, 1).to(device());
  start_trace();
  max(x, {0}).to_vector<float>();
  max(x * 2, {0}).to_vector<float>();
  stop_trace();
  std::vector<std::string> kernels;
  for (const KernelProfile& kernel : kernel_profile())
    kernels.insert(kernels.end(), kernel.runs, kernel.name + " on " + kernel.device);
  using ::testing::Contains;
  EXPECT_THAT(kernels, Contains("sort_indices on cpu").Times(1));
  EXPECT_THAT(kernels, Contains("segment_max_float32 on " + device().info().name).Times(2));
}

TEST(LayoutsInSessions, RunIntoOutputsOfTheSameStructure) {
  Random random(5);
  const Tensor x = random_matrix(random, Layout::SparseCsc, 1);
  const Session session(Graph::capture([](const Tensor& t) { return t * 3; }, {x.info()}),
                        {.device = "cpu"});
  EXPECT_EQ(to_string(session.graph().inputs().at(0)), "float32[6, 8] SparseCsc");
  const Tensor output = copy(x);
  session.run_async({x}, {output}).wait();
  EXPECT_TRUE(same_values(output, x * 3));
  compute_into(Unary{UnaryOp::Neg}, {x}, output);
  EXPECT_TRUE(same_values(output, -x));
  EXPECT_THAT([&] { session.run_into({x}, {random_matrix(random, Layout::SparseCsc, 3)}); },
              Rejects("output 0: the tensors store different elements"));
  EXPECT_THAT([&] { session.run({to_layout(x, Layout::Strided)}); },
              Rejects("takes float32[6, 8] SparseCsc"));
  EXPECT_THAT([&] { session.run({to_layout(x, x.layout(), {.index_type = DataType::Int32})}); },
              Rejects("index type int32"));
}

// The example's values do not matter, and neither may its extents.
Tensors run_captured(const Graph::ListFunction& function, const std::vector<CaptureInput>& examples,
                     const Tensors& inputs) {
  return Session(Graph::capture_list(function, examples), {.device = "cpu"}).run(inputs);
}

CaptureInput any_extents(const Dims& shape) {
  return {counting(shape), "", Dims{0, 1, 2}.slice(0, shape.size())};
}

TEST(LayoutsInSessions, DynamicAxesGiveWhatDirectCallsDo) {
  Random random(6);
  const Tensor weights = random_matrix(random, Layout::SparseCsr, 0);
  const auto function = [&](const Tensors& in) {
    const Tensor rows = matmul(in[2] * in[3], in[4]);
    return Tensors{matmul(weights, in[0]), matmul(in[1], weights), sum(rows, {1}), rows};
  };
  const Tensor rows = jagged(counting({5, 3}), ints({0, 2, 2, 5}));
  const Tensors inputs{counting({3, 8, 2}), counting({1, 8, 6}), rows, counting({3, 1, 1}),
                       counting({3, 4})};
  const Tensors got = run_captured(function,
                                   {any_extents({2, 8, 4}),
                                    any_extents({1, 4, 6}),
                                    {jagged(counting({1, 3}), ints({0, 1})), "", {0}},
                                    any_extents({1, 1, 1}),
                                    any_extents({3, 2})},
                                   inputs);
  const Tensors expected = function(inputs);
  for (std::size_t i = 0; i < got.size(); ++i) EXPECT_TRUE(same_values(got[i], expected[i])) << i;
}

TEST(LayoutsInSessions, ExtentsThatDoNotFitAreRefused) {
  const Tensor matrix = to_layout(counting({2, 3}), Layout::SparseCsr);
  const Tensor rows = jagged(counting({3}), ints({0, 1, 3}));
  using Function = std::function<Tensor(const Tensor&)>;
  const std::vector<std::tuple<Function, Dims, Dims>> misfits{
      {[&](const Tensor& x) { return sum(matrix.with_values(x), {1}); }, {5}, {4}},
      {[&](const Tensor& x) { return sum(jagged(x, rows.offsets()), {1}); }, {3}, {2}},
      {[&](const Tensor& x) { return matmul(matrix, x); }, {3, 2}, {2, 2}},
      {[&](const Tensor& x) { return rows * x; }, {2, 1}, {7, 1}},
      {[&](const Tensor& x) { return matrix * x; }, {1, 3}, {1, 4}},
      {[&](const Tensor& x) { return from_padded(x, rows.offsets()); }, {2, 2}, {3, 2}},
      {[](const Tensor& x) { return sum(to_layout(x, Layout::Jagged), {1}); }, {2, 3}, {4, 3}},
      {[](const Tensor& x) { return to_layout(x, Layout::Mkldnn); }, {1, 5, 2}, {1, 7, 2}}};
  for (const auto& [function, example, other] : misfits) {
    const Session session(Graph::capture(function, {any_extents(example)}), {.device = "cpu"});
    const Tensor fitting = counting(example);
    const Tensor misfit = counting(other);
    EXPECT_TRUE(same_values(session.run({fitting})[0], function(fitting)));
    EXPECT_THAT([&] { session.run({misfit}); }, Rejects(to_string(other)));
  }
}

TEST(LayoutsInSessions, ValuesBesideAnUnsortedInputAreNotMisread) {
  const Tensor edges = sparse_coo(reshape(ints({1, 0, 0, 0}), {2, 2}), floats({1, 1}), {2, 2});
  const auto weighted = [](const Tensors& in) {
    return Tensors{sum(in[0].with_values(in[1]), {1})};
  };
  const Tensor weights = floats({1, 2});
  EXPECT_THAT(
      [&] {
        run_captured(weighted, {edges, weights}, {edges, weights});
      },
      Rejects("pass coalesce()"));
  EXPECT_TRUE(same_values(run_captured(weighted, {edges, weights}, {coalesce(edges), weights})[0],
                          weights));
}

TEST(LayoutsInSessions, ResidualBlocksBatchesAndConstantsCanBeCaptured) {
  const Tensor blocked = to_layout(noise({1, 5, 4, 4}, 1), Layout::Mkldnn);
  const Tensor batch = to_layout(counting({2, 2, 2}) + 1, Layout::Sparse);
  const Tensor offsets = ints({0, 1, 3});
  const Tensor rows = jagged(counting({3}), offsets);
  const auto function = [&](const Tensors& in) {
    return Tensors{convolution(in[0], noise({5, 5, 1, 1}, 2)) + in[0] + blocked,
                   to_layout(in[1], Layout::SparseCsc), rows + softmax(in[2], {1})};
  };
  const Tensors inputs{blocked, batch, jagged(counting({3}), copy(offsets))};
  const Graph graph = Graph::capture_list(function, {blocked.info(), batch.info(), inputs[2]});
  EXPECT_THAT(check(graph, Device()), ::testing::IsEmpty());
  Tensors expected = function(inputs);
  expected[2] = to_padded(expected[2]);
  offsets.data<std::int32_t>()[1] = 77;
  const Tensors got = Session(graph, {.device = "cpu"}).run(inputs);
  for (std::size_t i = 0; i < got.size(); ++i) EXPECT_TRUE(same_values(got[i], expected[i])) << i;
}

TEST(LayoutsInSessions, WhatDependsOnTheValuesIsRefused) {
  const auto sparsify = [](const Tensor& t) { return to_layout(t, Layout::Sparse); };
  EXPECT_THAT([&] { Graph::capture(sparsify, {counting({2}).info()}); }, Rejects("to_layout_of()"));
  const TensorInfo info{DataType::Float, {2, 2}, Layout::SparseCsr};
  EXPECT_THAT(
      [&] {
        Graph::capture(sparsify, {{info, "x", {0}}});
      },
      Rejects("axis 0 cannot be dynamic"));
  EXPECT_THAT(validate(Unary{UnaryOp::Exp}, {info}).message(), HasSubstr("would not be zero"));
}

}  // namespace
}  // namespace tercet::testing
