// An index out of range is an error for the work that used it, and for no other.
#include <future>

#include "support/errors.hpp"
#include "support/every_device.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

using TensorList = std::vector<Tensor>;

TERCET_DEVICE_SUITE(BadIndices, test_devices());
TERCET_DEVICE_SUITE(BadIndicesOnGpu, test_gpus());

Tensor list_with(std::int64_t index) { return Tensor::from<std::int64_t>({1, index, 0}, {3}); }

auto RejectsIndex(std::int64_t index) {
  return Rejects("index " + std::to_string(index) + " is out of range for an axis of extent 5");
}

auto reading(const Tensor& x) {
  return [x] { x.to(Device()); };
}

// The gathers' results lie in the arena, and the output is written in parts.
Tensor look_up(const Tensor& indices) {
  const Tensor table = counting({5, 4});
  return concat({gather(table, indices), -gather(-table, indices)}, 1);
}

Session lookup_session(const SessionOptions& options) {
  return Session(Graph::capture([](const Tensor& x) { return look_up(x); }, {list_with(0).info()}),
                 options);
}

TEST_P(BadIndices, EveryOperatorNamesTheIndexAndTheExtent) {
  const Tensor data = counting({5}).to(device());
  const Tensor updates = counting({3}).to(device());
  for (const std::int64_t index : std::vector<std::int64_t>{5, -6, INT32_MIN, (1LL << 32) + 1,
                                                            -(1LL << 32), INT64_MAX, INT64_MIN}) {
    const bool is_narrow = index == static_cast<std::int32_t>(index);
    const Tensor list =
        cast(list_with(index), is_narrow ? DataType::Int32 : DataType::Int64).to(device());
    const Tensor tuples = reshape(list, {3, 1});
    const std::vector<std::pair<Operator, TensorList>> calls{
        {Gather{}, {data, list}},
        {GatherElements{}, {data, list}},
        {GatherNd{}, {data, tuples}},
        {ScatterElements{}, {data, list, updates}},
        {ScatterNd{ScatterOp::Add}, {data, tuples, updates}}};
    for (const auto& call : calls)
      EXPECT_THAT([&] { compute(call.first, call.second).to(Device()); }, RejectsIndex(index));
  }
}

TEST_P(BadIndices, ARunRaisesItsOwnAndLeavesLaterRunsAlone) {
  const Session session = lookup_session(strict_options());
  for (std::int64_t round = 0; round < 3; ++round) {
    EXPECT_THAT([&] { session.run(TensorList{list_with(7 + round)}); }, RejectsIndex(7 + round));
    EXPECT_TRUE(same_bits(session.run(TensorList{list_with(-5)})[0], look_up(list_with(0))));
  }
}

TEST_P(BadIndices, AnotherThreadsRunsAreSound) {
  SessionOptions options = strict_options();
  options.strict = false;
  const Session session = lookup_session(options);
  const auto failures = [&](std::int64_t index) {
    int count = 0;
    for (int run = 0; run < 40; ++run) {
      try {
        session.run(TensorList{list_with(index).to(run % 2 == 0 ? device() : Device())})[0].to({});
      } catch (const Error&) {
        ++count;
      }
    }
    return count;
  };
  std::future<int> bad = std::async(std::launch::async, failures, 9);
  EXPECT_EQ(failures(4), 0);
  EXPECT_EQ(bad.get(), 40);
  EXPECT_THAT(session.warnings(), ::testing::IsEmpty());  // It is no failure of the device.
}

TEST_P(BadIndices, AnEventRaisesIt) {
  const Session session = lookup_session(strict_options());
  const TensorList outputs{Tensor::empty({DataType::Float, {3, 8}}, device())};
  EXPECT_THAT([&] { session.run_async({list_with(5)}, outputs).wait(); }, RejectsIndex(5));
  session.run_async({list_with(4)}, outputs).wait();
}

TEST_P(BadIndicesOnGpu, TheErrorFollowsTheValues) {
  const Session session = lookup_session(strict_options());
  const Tensor bad = session.run(TensorList{list_with(8).to(device())})[0];
  const Tensor sound = session.run(TensorList{list_with(2).to(device())})[0];
  EXPECT_TRUE(same_bits(sound, look_up(list_with(2))));
  EXPECT_THAT(reading(bad), RejectsIndex(8));
  EXPECT_THAT(reading(bad), RejectsIndex(8));
  EXPECT_THAT(reading(sum(concat({bad, sound}, 0))), RejectsIndex(8));
  compute_into(Unary{UnaryOp::Neg}, {bad}, bad);
  EXPECT_THAT(reading(bad), RejectsIndex(8));
  compute_into(Copy{}, {sound}, bad);
  EXPECT_TRUE(same_bits(bad, sound));
}

TEST_P(BadIndicesOnGpu, WritingAnOutputAnewClearsIt) {
  const Session session = lookup_session(strict_options());
  const Tensor whole = Tensor::empty({DataType::Float, {3, 8}}, device());
  session.run_into({list_with(5)}, {whole});
  session.run_into({list_with(3)}, {whole});
  EXPECT_TRUE(same_bits(whole, look_up(list_with(3))));

  const Tensor part = slice(Tensor::empty({DataType::Float, {6, 8}}, device()), 0, 3, 6);
  session.run_into({list_with(5)}, {part});
  EXPECT_THAT(reading(part), RejectsIndex(5));
  session.run_into({list_with(3)}, {part});
  EXPECT_TRUE(same_bits(part, look_up(list_with(3))));
}

TEST_P(BadIndicesOnGpu, ALongChainThatIsNeverReadKeepsTheError) {
  const Tensor table = counting({5}).to(device());
  const Tensor sound = list_with(2).to(device());
  Tensor total = gather(table, list_with(6).to(device()));
  for (int step = 0; step < 50; ++step) total = total + gather(table, sound);
  EXPECT_THAT(reading(total), RejectsIndex(6));
}

TEST_P(BadIndicesOnGpu, CheckingAllocatesNothingInRepeatedRuns) {
  const Session session = lookup_session(strict_options());
  for (const Device& home : {Device(), device()}) {
    const TensorList inputs{list_with(2).to(home)};
    const TensorList outputs{Tensor::empty({DataType::Float, {3, 8}}, home)};
    session.run_into(inputs, outputs);
    const std::int64_t before = device().counters().allocations;
    for (int run = 0; run < 40; ++run) session.run_into(inputs, outputs);
    EXPECT_EQ(device().counters().allocations, before);
  }
}

}  // namespace
}  // namespace tercet::testing
