// Precision::Float16, and the sharing of what plans derive from weights.
#include <gmock/gmock.h>

#include <set>

#include "planning.hpp"
#include "scheduler/passes/derived_weights.hpp"
#include "scheduler/passes/passes.hpp"
#include "support/every_device.hpp"
#include "support/neon_device.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

using ::testing::ElementsAre;
using Function = std::function<Tensor(const Tensor&)>;
constexpr DataType kHalf = DataType::Float16;
constexpr DataType kFull = DataType::Float;

// The type that each kernel writes.
std::vector<DataType> stored_types(const Function& function, const Tensor& x) {
  Program program = program_of(Graph::capture(function, {x.info()}), {x});
  store_in_float16(program, {.wide_nodes = {}}, cpu_backend());
  DerivedWeights().fold(program, cpu_backend());
  merge_repeats(program, {});
  const FusionRules rules{*cpu_backend(), *cpu_backend()};
  Schedule schedule = make_schedule(program, rules);
  fuse_stores(schedule, rules);
  std::vector<DataType> types;
  types.reserve(schedule.tasks.size());
  for (const Task& task : schedule.tasks) types.push_back(task.computation.result.type);
  return types;
}

Tensor dense(const Tensor& x, unsigned seed) { return matmul(x, noise({32, 32}, seed) / 8); }

Tensor residual_network(const Tensor& x) {
  const Tensor first = relu(dense(x, 1));
  const Tensor second = relu(dense(first, 2) + first);
  return dense(second, 3) + second;
}

// The sums of squares are in the millions.
Tensor normalised_network(const Tensor& x) {
  const Tensor big = dense(x, 1) * 200;
  return dense(big / sqrt(sum(big * big, {1}, true)), 2);
}

TEST(Float16, ActivationsAreStoredNarrowAndOutputsWide) {
  EXPECT_THAT(stored_types(residual_network, noise({9, 32}, 0)),
              ElementsAre(kHalf, kHalf, kHalf, kFull));
}

TEST(Float16, SumsStayWideUntilTheyAreNormalised) {
  EXPECT_THAT(stored_types(normalised_network, noise({9, 32}, 0)),
              ElementsAre(kHalf, kHalf, kFull, kFull, kHalf, kFull));
}

TERCET_DEVICE_SUITE(Float16Sessions, cpu_and_one_gpu());

TEST_P(Float16Sessions, KeepTheRangeAndMostOfThePrecision) {
  const std::vector<Function> functions{
      residual_network,
      normalised_network,
      [](const Tensor& x) { return dense(exp(x * 8), 1); },
      [](const Tensor& x) {
        return dense(matmul(x, noise({32, 32}, 1) * 1e6), 2);
      },
      [](const Tensor& x) {
        return matmul(x, noise({32, 32}, 1) * 1e-8);
      },
      [](const Tensor& x) {
        return dense(softmax(dense(x, 1) + where(less(x, 1), 0, x) * -1e30), 2);
      },
      [](const Tensor& x) { return dense(x * 32768, 1); },
      [](const Tensor& x) { return dense(x * 1e-8, 1) / 1e-8; },
      [](const Tensor& x) {
        const Tensor least = maximum(x, 1e-10);
        return log(least) + sum(least, {1}, true);
      },
      [](const Tensor& x) {
        const Tensor place = (x + 2) * 200 * 7;
        const Tensor row = gather(noise({6000}, 1), cast(place, DataType::Int64));
        return concat({row, place / 200 / 200}, 0);
      },
  };
  const Tensor x = noise({9, 32}, 0);
  for (std::size_t i = 0; i < functions.size(); ++i) {
    const Tensor expected = functions[i](x);
    const Tensor got = run_beside_neon(Graph::capture(functions[i], {x.info()}), {x}, device(),
                                       Precision::Float16)[0];
    const float error = (max(abs(got - expected)) / max(abs(expected))).to_vector<float>()[0];
    EXPECT_LT(error, 3e-3) << i;
    if (i < 2) {
      EXPECT_GT(error, 1e-5) << "function " << i << " did not run in float16";
    }
  }
}

TEST(DerivedWeights, AreSharedByPlansOfAnyShape) {
  const Graph graph =
      Graph::capture([](const Tensor& x) { return dense(x, 1); }, {{{kFull, {2, 32}}, "x", {0}}});
  DerivedWeights derived;
  const auto narrow_weights_for = [&](std::int64_t rows) {
    SymbolTable symbols;
    Program program = program_of(graph, {noise({rows, 32}, 0)}, symbols);
    store_in_float16(program, {.wide_nodes = {}}, cpu_backend());
    derived.fold(program, cpu_backend());
    for (const Value& value : program.values) {
      const auto* constant = std::get_if<Tensor>(&value.source);
      if (constant != nullptr && constant->type() == kHalf)
        return Internal::state(*constant).buffer;
    }
    return BufferPtr();
  };
  BufferPtr first = narrow_weights_for(2);
  ASSERT_NE(first, nullptr);
  EXPECT_EQ(narrow_weights_for(3), first);
  EXPECT_EQ(first.use_count(), 1) << "they must go with the last plan";
}

TEST(DerivedWeights, AValueWithManyReadersIsComputedOnce) {
  const auto builder = std::make_shared<Builder>();
  const Tensor table = exp(builder->add_constant(noise({8, 300}, 1)));
  Tensor total = builder->add_input(0, {kFull, {300}});
  for (int row = 0; row < 8; ++row) total = total + reshape(slice(table, 0, row, row + 1), {300});
  Program program = builder->finish({&total, 1});
  DerivedWeights().fold(program, cpu_backend());
  std::set<BufferPtr> buffers;
  for (const Value& value : program.values) {
    if (const auto* constant = std::get_if<Tensor>(&value.source))
      buffers.insert(Internal::state(*constant).buffer);
  }
  EXPECT_EQ(buffers.size(), 2) << "the weight, and its exponential";
}

TERCET_DEVICE_SUITE(Float16OnGpu, plain_gpus());

// The first product overflows in its sums, the second in the map that follows it.
TEST_P(Float16OnGpu, AnOverflowIsComputedAgainInFloat32) {
  const Tensor weights = abs(noise({64, 8}, 1)) + 100;
  const Tensor later = abs(noise({8, 8}, 2)) + 1;
  const std::vector<std::function<Tensor(const Tensor&)>> functions{
      [&](const Tensor& x) { return matmul(matmul(x, weights), later); },
      [&](const Tensor& x) { return matmul(matmul(x, weights / 128) * 128, later); }};
  for (const auto& function : functions) {
    const Tensor small = (abs(noise({5, 64}, 3)) + 1) / 64;
    SessionOptions options = strict_options();
    options.precision = Precision::Float16;
    const Session session(Graph::capture(function, {small.info()}), options);
    const auto expect_right = [&](const Tensor& x) {
      EXPECT_LT(max(abs(session.run({x})[0] / function(x) - 1)).to_vector<float>()[0], 1e-2);
    };
    expect_right(small);
    EXPECT_TRUE(session.warnings().empty());
    expect_right(small * 2000);
    const std::vector<std::string> warnings = session.warnings();
    EXPECT_THAT(warnings, ::testing::Contains(::testing::HasSubstr("overflowed float16")));
    expect_right(small);
    EXPECT_EQ(session.warnings(), warnings);
  }
}

}  // namespace
}  // namespace tercet::testing
