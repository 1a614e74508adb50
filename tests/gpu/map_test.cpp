// The map kernel's addressing and splitting, and expressions of several instructions.
#include <array>
#include <thread>

#include "harness.hpp"

namespace tercet::testing {
namespace {

using enum DataType;
using Op = ElementOp;

TERCET_GPU_SUITE(GpuMap, gpu_apis());

TEST_P(GpuMap, AnyViewsSurviveSplittingAndLeaveOtherBytesAlone) {
  for (const DataType type : {Uint8, Int16, Int32, Int64}) {
    for (int trial = 0; trial < 30; ++trial) {
      const Dims shape = random_shape(random());
      const View a = random_view(type, shape, random(), true);
      const View b = random_view(type, shape, random(), true);
      const View output = random_view(type, shape, random(), false);
      ASSERT_TRUE(agrees_with_neon(tiny_gpu(), coalesced(binary_spec(Op::Add, a, b, output))));
    }
  }
}

TEST_P(GpuMap, OperandsMayDifferInWidth) {
  for (const auto& [from, to] : {std::pair{Int64, Int8}, {Int8, Int64}, {Int16, Uint8}}) {
    for (int trial = 0; trial < 15; ++trial) {
      const Dims shape = random_shape(random());
      const View x = random_view(from, shape, random(), true);
      const View output = random_view(to, shape, random(), false);
      ASSERT_TRUE(agrees_with_neon(tiny_gpu(), coalesced(cast_spec(x, output))));
    }
  }
}

TEST_P(GpuMap, ShortRunsMayStartAtAnyByte) {
  for (std::int64_t gap = 0; gap < 18; ++gap) {
    for (const std::int64_t count : {1, 2, 16, 37}) {
      const KernelSpec spec = binary_spec(Op::Add, dense(Uint8, {count}, 1), dense(Uint8, {count}),
                                          dense(Uint8, {count}, gap));
      ASSERT_TRUE(agrees_with_neon(tiny_gpu(), spec));
    }
  }
}

TEST_P(GpuMap, WorksInPlace) {
  for (const DataType type : {Uint8, Int64}) {
    for (int trial = 0; trial < 10; ++trial) {
      const Dims shape = random_shape(random());
      const View a = random_view(type, shape, random(), false);
      const KernelSpec spec = binary_spec(Op::Add, a, random_view(type, shape, random(), true), a);
      ASSERT_TRUE(agrees_with_neon(tiny_gpu(), coalesced(spec), awkward_bits, true));
    }
  }
}

TEST_P(GpuMap, TakesRankEight) {
  const Dims shape{2, 3, 2, 3, 2, 3, 2, 5};
  const View reversed = permuted(dense(Int16, {5, 2, 3, 2, 3, 2, 3, 2}), {7, 6, 5, 4, 3, 2, 1, 0});
  const View repeated = broadcast_to(dense(Int16, {3, 1, 3, 1, 3, 1, 5}), shape);
  EXPECT_TRUE(
      agrees_with_neon(tiny_gpu(), binary_spec(Op::Add, reversed, repeated, dense(Int16, shape))));
}

TEST_P(GpuMap, ExactOperatorsKeepSubnormalsOnEveryDriver) {
  for (const DataType type : {Float, BFloat16}) {
    const View view = dense(type, {100000});
    for (const Op op : {Op::Subtract, Op::Multiply, Op::Minimum}) {
      EXPECT_TRUE(agrees_with_neon(gpu(), binary_spec(op, view, view, view))) << row_of(op).name;
    }
  }
}

TEST_P(GpuMap, ChainRoundsAfterEachInstruction) {
  for (const DataType type : {Float, Float16}) {
    Expression e;
    const int x = e.input(0, type);
    const int y = e.input(1, type);
    const int product = e.binary(Op::Multiply, x, y);
    const int sum = e.binary(Op::Add, product, e.constant(type, element_bits(type, 1.1)));
    e.finish(e.binary(Op::Subtract, sum, product));
    const View view = dense(type, {20000});
    EXPECT_TRUE(agrees_with_neon(gpu(), {MapPrimitive{e}, {view, view}, view}));
  }
}

TEST_P(GpuMap, ChainCrossesTypesAndSkipsUnreadInputs) {
  Expression e;
  const int whole = e.cast(e.unary(Op::Floor, e.input(3, Float)), Int64);
  const int divisor = e.cast(e.unary(Op::Neg, e.input(0, Int8)), Int64);
  const int quotient = e.binary(Op::Divide, whole, divisor);
  const int is_large = e.binary(Op::Greater, quotient, e.constant(Int64, 1ULL << 33));
  const int condition = e.binary(Op::Xor, is_large, e.input(2, Bool));
  e.finish(e.cast(e.select(condition, quotient, e.binary(Op::Multiply, whole, whole)), BFloat16));
  const Dims shape{9000};
  const KernelSpec spec{
      MapPrimitive{e},
      {dense(Int8, shape, 1), dense(Int32, shape), dense(Bool, shape), dense(Float, shape)},
      dense(BFloat16, shape, 3)};
  EXPECT_TRUE(agrees_with_neon(tiny_gpu(), spec));
}

TEST_P(GpuMap, ThreadsShareABackEnd) {
  const View view = dense(Int32, {5000});
  const KernelSpec spec = binary_spec(Op::Add, view, view, view);
  Backend& backend = tiny_gpu();
  const auto double_five_times = [&](std::int32_t start) {
    std::vector<std::int32_t> values(view.size(), start);
    const BufferPtr buffer = backend.allocate(byte_size(view.info()));
    backend.upload(std::as_bytes(std::span(values)), buffer, 0);
    for (int step = 0; step < 5; ++step) run(backend, spec, {{buffer, buffer}, buffer, nullptr});
    backend.download(buffer, 0, std::as_writable_bytes(std::span(values)));
    EXPECT_EQ(values, std::vector<std::int32_t>(view.size(), start * 32));
  };
  std::array<std::jthread, 4> threads;
  std::int32_t start = 0;
  for (std::jthread& thread : threads) thread = std::jthread(double_five_times, ++start);
}

}  // namespace
}  // namespace tercet::testing
