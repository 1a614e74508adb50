// Placement under injected costs. Nothing here is timed.
#include "scheduler/placement/placement.hpp"

#include <algorithm>
#include <random>
#include <set>

#include "planning.hpp"
#include "support/errors.hpp"
#include "support/every_device.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

using ::testing::ElementsAre;
using Tensors = std::vector<Tensor>;

TERCET_DEVICE_SUITE(Placement, test_gpus());

// An RK3588's four Cortex-A76 cores and its Mali-G610, from published peaks and latencies.
constexpr DeviceCosts kBigCores{
    1e-6, 1 / 12e9, {1 / 60e9, 1 / 60e9, 1 / 120e9, 1 / 120e9}, 1 / 3e9};
constexpr DeviceCosts kG610{32e-6,    1 / 27e9, {1 / 200e9, 1 / 200e9, 1 / 380e9, 1 / 380e9},
                            1 / 10e9, 20e-6,    100e-6,
                            1 / 9.5e9};

DeviceCosts faster(DeviceCosts costs, double factor) {
  for (double& each : costs.per_flop) each /= factor;
  costs.per_byte /= factor;
  costs.per_elementary_function /= factor;
  return costs;
}

std::vector<Side> sides_of(Schedule schedule, const Device& gpu, const PlacementPolicy& policy) {
  place(schedule, policy, *Internal::backend(gpu));
  std::vector<Side> sides;
  sides.reserve(schedule.tasks.size());
  for (const Task& task : schedule.tasks) sides.push_back(task.side);
  return sides;
}

double seconds_for(const Schedule& schedule, const std::vector<Side>& sides, const Costs& costs) {
  std::vector<Side> made_on(schedule.storages.size(), kHost);
  std::set<int> moved;
  double total = 0;
  for (std::size_t i = 0; i < sides.size(); ++i) {
    const Task& task = schedule.tasks[i];
    for (const Launch& launch : task.launches)
      total += (sides[i] == kGpu ? costs.gpu : costs.cpu).of(launch.spec);
    for (const int input : task.inputs) {
      if (made_on[input] != sides[i] && !schedule.storages[input].constant) moved.insert(input);
    }
    made_on[task.output] = sides[i];
  }
  for (const StoredValue& output : schedule.outputs) {
    if (made_on[output.storage] == kGpu) moved.insert(output.storage);
  }
  for (const int storage : moved) {
    total += made_on[storage] == kGpu ? costs.gpu.per_download : costs.gpu.per_upload;
    total += static_cast<double>(schedule.storages[storage].bytes.example()) *
             costs.gpu.per_transferred_byte;
  }
  return total;
}

Tensors heavy_then_light(const Tensors& x) {
  const Tensor row = sum(matmul(matmul(x[0], x[0]), x[0]), {0}, true);
  return {max(concat({row, row}, 0))};
}

TEST_P(Placement, AnRk3588OffloadsOnlyWhatPaysForItsTransfers) {
  const auto sides = [](const Graph::ListFunction& function, std::int64_t side,
                        const DeviceCosts& gpu) {
    const Schedule schedule =
        schedule_of(function, {Tensor::empty({DataType::Float, {side, side}})}, device());
    return sides_of(schedule, device(), {Costs{kBigCores, gpu}});
  };
  EXPECT_THAT(sides(heavy_then_light, 1024, kG610), ElementsAre(kGpu, kGpu, kGpu, kHost, kHost));
  EXPECT_THAT(sides(heavy_then_light, 32, kG610), ::testing::Each(kHost));
  EXPECT_THAT(sides(heavy_then_light, 1024, faster(kG610, 0.1)), ::testing::Each(kHost));
  EXPECT_THAT(sides([](const Tensors& x) { return Tensors{-x[0]}; }, 2048, faster(kG610, 20)),
              ElementsAre(kHost));
}

TEST_P(Placement, EqualsExhaustiveSearchOnSmallGraphs) {
  int mixed = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    const auto graph = [&](Tensors values) {
      for (int step = 0; step < 8; ++step) {
        const Tensor x =
            values[values.size() - 1 - random() % std::min<std::size_t>(values.size(), 3)];
        const Tensor y = values[random() % values.size()];
        const auto choice = random() % 4;
        values.push_back(choice == 0   ? matmul(x, y)
                         : choice == 1 ? exp(x) + y
                         : choice == 2 ? y - max(x)
                                       : cast(sqrt(cast(x, DataType::Double)), DataType::Float));
      }
      return Tensors{values.back(), sum(values[3], {0})};
    };
    const std::int64_t side = 128 << seed % 3;
    const Schedule schedule =
        schedule_of(graph, {Tensor::empty({DataType::Float, {side, side}})}, device());
    if (schedule.tasks.size() > 13) continue;
    for (const double speed : {0.2, 1.0, 10.0}) {
      const Costs costs{kBigCores, faster(kG610, speed)};
      double best = 1e9;
      for (unsigned choice = 0; choice < 1U << schedule.tasks.size(); ++choice) {
        std::vector<Side> sides;
        sides.reserve(schedule.tasks.size());
        for (const Task& task : schedule.tasks)
          sides.push_back((choice >> sides.size() & 1) != 0 && !task.falls_back ? kGpu : kHost);
        best = std::min(best, seconds_for(schedule, sides, costs));
      }
      const std::vector<Side> chosen = sides_of(schedule, device(), {costs});
      EXPECT_NEAR(seconds_for(schedule, chosen, costs), best, 5e-8) << "seed " << seed;
      mixed += std::set(chosen.begin(), chosen.end()).size() == 2 ? 1 : 0;
    }
  }
  EXPECT_GT(mixed, 20);
}

TEST_P(Placement, APinnedNodeRunsWhereItWasPinned) {
  const auto chain = [](const Tensor& x) { return -abs(x + x); };
  const Tensor x = counting({3});
  const Graph graph = Graph::capture(chain, {x.info()});
  const auto dispatches = [&](SessionOptions options, const Pin& pin) {
    options.pins = {pin};
    const Session session(graph, options);
    const std::int64_t before = device().counters().dispatches;
    EXPECT_THAT(session.run({x})[0].to_vector<float>(), ElementsAre(0, -2, -4));
    EXPECT_TRUE(session.fallbacks().empty());
    return device().counters().dispatches - before;
  };
  EXPECT_EQ(dispatches(strict_options(), {"#1", "cpu"}), 2);
  EXPECT_EQ(dispatches(strict_options(), {"#1", GetParam().name}), 3);
  EXPECT_GE(dispatches({.limits = GetParam().limits}, {"#1", GetParam().name}), 1);
  EXPECT_THAT(([&] { dispatches(strict_options(), {"#7", "cpu"}); }), Rejects("no node \"#7\""));
  EXPECT_THAT(([&] {
                dispatches({.device = "cpu"}, {"#1", GetParam().name});
              }),
              Rejects("the session runs on cpu"));
}

TEST_P(Placement, APinHoldsOnARepeatedNode) {
  const auto twice = [](const Tensor& x) {
    const Tensor first = -x;
    return first + -x;
  };
  SessionOptions options = strict_options();
  options.pins = {{"#1", "cpu"}};
  const Session session(Graph::capture(twice, {counting({3}).info()}), options);
  const std::int64_t before = device().counters().bytes_uploaded;
  session.run({counting({3})});
  EXPECT_EQ(device().counters().bytes_uploaded - before,
            2 * 3 * 4);  // The input, and the CPU's result.
}

TEST_P(Placement, WhatOnlyTheCpuCanRunIsFusedThere) {
  const auto chain = [](const Tensors& x) {
    return Tensors{sum(sqrt(abs(cast(-x[0], DataType::Double))), {1})};
  };
  const Schedule schedule = schedule_of(chain, {counting({4, 100})}, device());
  EXPECT_THAT(sides_of(schedule, device(), {}), ElementsAre(kGpu, kHost));
}

TEST(Auto, NeverChoosesASoftwareDriver) {
  const Graph graph = Graph::capture([](const Tensor& x) { return -x; }, {counting({3}).info()});
  EXPECT_FALSE(Session(graph).device().info().is_software);
}

}  // namespace
}  // namespace tercet::testing
