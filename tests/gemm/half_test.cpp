// The maps and pools that half arithmetic has kernels for, and what happens when it overflows.
#include <gmock/gmock.h>

#include "conformance/judge.hpp"
#include "support/sessions.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

using conformance::Array;
using ::testing::Contains;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using enum DataType;

const SessionOptions kHalves{.device = "cpu", .precision = Precision::Float16};

Array every_half() {
  Array all(TensorInfo{Float16, {1 << 16}});
  for (std::int64_t i = 0; i < all.size(); ++i) all.set(i, i);
  return all;
}

TEST(HalfMaps, SigmoidMeetsItsBoundOnEveryValue) {
  const Activation op{ActivationOp::Sigmoid};
  const auto sigmoid = [&](const Tensor& x) { return compute(op, {x}); };
  const Array got(run_on_cpu(sigmoid, every_half().to_tensor(), kHalves));
  const conformance::Judge judge(op, {every_half()}, {.half_arithmetic = true});
  EXPECT_EQ(judge.against_reference(got, {}).failure, "");
}

TEST(HalfMaps, ArithmeticIsCorrectlyRounded) {
  using enum BinaryOp;
  const Tensor x = slice(every_half().to_tensor(), 0, 3, 1 << 16);
  const Tensor other = cast(noise(x.shape(), 1) / 2, Float16);
  for (const BinaryOp op : {Add, Subtract, Multiply, Minimum, Maximum}) {
    const auto combine = [&](const Tensor& fed) { return compute(Binary{op}, {fed, other}); };
    const conformance::Judge judge(Binary{op}, {Array(x), Array(other)});
    EXPECT_EQ(judge.against_reference(Array(run_on_cpu(combine, x, kHalves)), {}).failure, "");
  }
}

TEST(HalfPools, GiveTheMaximaOfFloat32) {
  for (const std::int64_t channels : {3, 8, 21}) {
    for (const std::int64_t window : {2, 3, 5}) {
      const Tensor weights = cast(noise({channels, 1, 1, 1}, 1), Float16);
      const auto pooled = [&](const Tensor& x) {
        return compute(Pool{PoolOp::Max, {window, window}, {2, 1}, {}, {1, 1}, {1, 0}},
                       {convolution(x, weights)});
      };
      const Tensor x = cast(noise({2, 1, 7, 9}, 0), Float16);
      EXPECT_TRUE(same_bits(run_on_cpu(pooled, x, kHalves), pooled(x))) << channels;
    }
  }
}

TEST(HalfOverflow, ASaturatedSigmoidIsNone) {
  const auto gated = [](const Tensor& x) {
    const Tensor y = matmul(x, abs(noise({32, 32}, 1)));
    return matmul(y * sigmoid(y), noise({32, 32}, 2) / 32);
  };
  const Tensor x = abs(noise({9, 32}, 0)) * 9;
  const Session session(Graph::capture(gated, {x.info()}), kHalves);
  session.run({x});
  EXPECT_THAT(session.warnings(), IsEmpty());
}

TEST(HalfOverflow, AScatterAddsInFloat32) {
  const Tensor ones = noise({5000, 8}, 0) * 0 + 1;
  const auto total = [&](const Tensor& x) {
    const Tensor updates = matmul(x, slice(ones, 0, 0, 8) / 8);
    return compute(ScatterElements{0, ScatterOp::Add},
                   {slice(ones, 0, 0, 1) * 0, cast(ones * 0, Int32), updates});
  };
  EXPECT_THAT(run_on_cpu(total, ones, kHalves).to_vector<float>(), ::testing::Each(5000));
}

// No estimate from the graph can tell: only the second input is large.
TEST(HalfOverflow, RunsTheRequestAgainInFloat32AndSaysSo) {
  const Tensor weights = abs(noise({64, 64}, 1));
  const std::vector<std::function<Tensor(const Tensor&)>> functions{
      [&](const Tensor& x) { return tanh(matmul(matmul(x, weights), weights / 64) / 4096); },
      [&](const Tensor& x) { return matmul(x * 50, weights / 1024); }};
  for (const auto& function : functions) {
    for (const int threads : {1, 2}) {
      const Tensor small = abs(noise({300, 64}, 0));
      const Tensor large = copy(small);
      for (float& value : large.data<float>().last(64)) value *= 2000;
      const Session session(Graph::capture(function, {small.info()}),
                            {.device = "cpu", .threads = threads, .precision = Precision::Float16});
      const auto expect_right = [&](const Tensor& x) {
        const Tensor expected = function(x);
        const Tensor error = abs(session.run({x})[0] - expected) / expected;
        EXPECT_LT(max(error).to_vector<float>()[0], 1e-2);
      };
      expect_right(small);
      EXPECT_THAT(session.warnings(), IsEmpty());
      expect_right(large);
      EXPECT_THAT(session.warnings(), Contains(HasSubstr("overflowed float16")));

      const KernelLog log;
      expect_right(small);
      EXPECT_THAT(kernel_profile(),
                  Contains(Field(&KernelProfile::reason, HasSubstr("is kept in float32"))));
    }
  }
}

}  // namespace
}  // namespace tercet::testing
