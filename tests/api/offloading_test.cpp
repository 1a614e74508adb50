// The caller's own memory, bound outputs and asynchronous runs.
#include <array>
#include <numeric>

#include "support/errors.hpp"
#include "support/every_device.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

using ::testing::ElementsAre;

TERCET_DEVICE_SUITE(Offloading, test_devices());

const TensorInfo kImage{DataType::Int16, {2, 3}};

Graph negation() {
  return Graph::capture([](const Tensor& x) { return -x; }, {kImage});
}

TEST(Wrap, UsesTheCallersMemoryAndReleasesItsOwner) {
  auto memory = std::make_shared<std::array<std::int16_t, 8>>();
  std::iota(memory->begin(), memory->end(), 0);
  Tensor bottom_up = Tensor::wrap(memory->data() + 4, kImage, {-8, 2}, memory);
  EXPECT_THAT(bottom_up.to_vector<std::int16_t>(), ElementsAre(4, 5, 6, 0, 1, 2));
  compute_into(Unary{UnaryOp::Neg}, {bottom_up}, bottom_up);
  EXPECT_THAT(*memory, ElementsAre(0, -1, -2, 3, -4, -5, -6, 7));
  bottom_up = {};
  EXPECT_EQ(memory.use_count(), 1);
}

TEST(Wrap, RefusesWhatItCannotAddress) {
  alignas(2) std::array<char, 16> bytes{};
  EXPECT_THAT([&] { Tensor::wrap(nullptr, kImage); }, Rejects("null"));
  EXPECT_THAT([&] { Tensor::wrap(&bytes[1], kImage); }, Rejects("multiple of 2 bytes"));
  EXPECT_THAT(([&] { Tensor::wrap(bytes.data(), kImage, {7, 2}); }), Rejects("multiples of 2"));
  EXPECT_THAT([&] { Tensor::wrap(bytes.data(), kImage, {8}); }, Rejects("do not fit shape"));
  const Tensor first = Tensor::wrap(bytes.data(), kImage);
  const Tensor shifted = Tensor::wrap(&bytes[2], kImage);
  EXPECT_THAT([&] { compute_into(Copy{}, {first}, shifted); }, Rejects("overlaps"));
  EXPECT_THAT([&] { Session(negation()).run_into({first}, {shifted}); }, Rejects("overlaps"));
}

TEST_P(Offloading, RunsBetweenTensorsOfAnyLayoutOnEitherSide) {
  const Session session(negation(), strict_options());
  const auto layouts = [](const Device& device) {
    const auto sheet = [&](const Dims& shape) {
      return counting(shape, DataType::Int16).to(device);
    };
    return std::vector{sheet({2, 3}), slice(sheet({3, 3}), 0, 1, 3), slice(sheet({2, 4}), 1, 1, 4),
                       slice(sheet({2, 90}), 1, -1, 0, -30)};
  };
  for (const auto& [from, to] : {std::pair(Device(), device()), std::pair(device(), Device())}) {
    for (const Tensor& input : layouts(from)) {
      for (const Tensor& output : layouts(to)) {
        session.run_into({input}, {output});
        EXPECT_TRUE(same_bits(output, -input.to(Device())));
      }
    }
  }
  const Tensor x = counting({2, 3}, DataType::Int16);
  EXPECT_THAT([&] { session.run_into({x}, {}); }, Rejects("the number of outputs is 0"));
  EXPECT_THAT([&] { session.run_into({x}, {transpose(copy(x))}); },
              Rejects("these inputs give int16[2, 3]"));
}

TEST_P(Offloading, ZeroCopyFailsWhereACopyIsNeeded) {
  SessionOptions options = strict_options();
  options.zero_copy = true;
  const Session session(negation(), options);
  const Tensor rows = slice(counting({2, 4}, DataType::Int16).to(device()), 1, 0, 3);
  EXPECT_THAT(session.run({rows})[0].to_vector<std::int16_t>(), ElementsAre(0, -1, -2, -4, -5, -6));
  EXPECT_THAT([&] { session.run_into({copy(rows)}, {rows}); },
              Rejects("output \"output_0\" would be copied"));
  for (const TestDevice& other : test_devices()) {
    if (other.open() == device()) continue;
    EXPECT_THAT([&] { session.run({rows.to(other.open())}); },
                Rejects("input \"input_0\" would be copied"));
  }
}

TEST_P(Offloading, AsynchronousRunsKeepTheirOrderAndReportTheirErrors) {
  const Tensor x = counting({2, 3}, DataType::Int16);
  const Tensor middle = Tensor::empty(kImage, device());
  const Tensor y = Tensor::empty(kImage);
  std::vector<Event> events;
  {
    const Session session(negation(), strict_options());
    events = {session.run_async({x}, {middle}), session.run_async({middle}, {y}),
              session.run_async({x}, {})};
    events[1].wait();
    EXPECT_TRUE(events[0].is_done());
    EXPECT_TRUE(same_bits(y, x));
  }
  EXPECT_TRUE(events[2].is_done());
  EXPECT_THAT([&] { events[2].wait(); }, Rejects("the number of outputs"));
}

}  // namespace
}  // namespace tercet::testing
