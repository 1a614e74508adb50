// Constant factors: packed once for all of a session's plans, with the sums of unpacked ones.
#include <gtest/gtest.h>

#include <utility>

#include "planning.hpp"
#include "scheduler/running/planner.hpp"
#include "support/every_device.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

using Tensors = std::vector<Tensor>;

TERCET_DEVICE_SUITE(Packed, cpu_and_one_gpu());

// With `b`, which is on the CPU, marked as a constant, and packed if the device wants that.
Tensor product_with_constant(const Tensor& a, const Tensor& b) {
  const Tensor result = Tensor::empty(matmul(a.to({}), b).info(), a.device());
  const std::vector views{Internal::state(a).view, Internal::state(b).view};
  KernelSpec spec = lower_operator(MatMul{}, views, Internal::state(result).view)[0].spec;
  spec.constants = {std::nullopt, ConstantFacts()};
  const std::vector<BufferPtr> constants{nullptr, Internal::state(b).buffer};
  Backend& backend = *Internal::state(a).backend;
  const Routine routine = backend.prepare(spec);

  BufferPtr right = Internal::state(b).buffer;
  for (const Packing& packing : routine.packings) right = packing.pack(constants);
  const Bindings bindings{{Internal::state(a).buffer, backend.allocate(right->size())},
                          Internal::state(result).buffer,
                          backend.allocate(routine.workspace_bytes)};
  backend.upload({right->host_data(), right->size()}, bindings.inputs[1], 0);
  for (const auto& kernel : routine.kernels) {
    const BufferPtr scratch = allocate_host(kernel->traits().scratch_bytes);
    kernel->run(bindings, kernel->window(), {scratch->host_data(), scratch->size()});
  }
  return result;
}

// The sums are exact, in any order.
TEST_P(Packed, MatMulGivesTheSumsOfADirectCall) {
  const auto expect_same = [](const Tensor& left, const Tensor& right, const Dims& order) {
    const Tensor a = round(left * 8);
    const Tensor b = round(right * 8);
    EXPECT_TRUE(same_bits(product_with_constant(a.to(device()), transpose(b, order)),
                          matmul(a.to(device()), transpose(b.to(device()), order))))
        << to_string(a.info()) << " by " << to_string(b.shape());
  };
  for (const DataType type : {DataType::Float, DataType::Float16}) {
    for (const Dims& shape : {Dims{1, 531, 83}, {3, 41, 3}, {7, 9, 301}, {101, 35, 70}}) {
      const Tensor a = cast(noise({shape[0], shape[1]}, 1), type);
      expect_same(a, cast(noise({shape[1], shape[2]}, 2), type), {0, 1});
      expect_same(a, cast(noise({shape[2], shape[1]}, 2), type), {1, 0});
    }
  }
  expect_same(noise({3, 5, 21}, 1), noise({3, 21, 67}, 2), {0, 1, 2});
  expect_same(noise({2, 3, 5, 21}, 1), noise({3, 21, 67}, 2), {0, 1, 2});
}

// The CPU, counting the constants that are packed for it.
class CountingCpu final : public Backend {
 public:
  const DeviceInfo& info() const override { return cpu_->info(); }
  DeviceCounters counters() const override { return {}; }
  int channel_block() const override { return cpu_->channel_block(); }
  BufferPtr allocate(std::size_t bytes) override { return cpu_->allocate(bytes); }
  void upload(std::span<const std::byte> from, const BufferPtr& to, std::size_t offset) override {
    cpu_->upload(from, to, offset);
  }
  void download(const BufferPtr& from, std::size_t offset, std::span<std::byte> to) override {
    cpu_->download(from, offset, to);
  }
  Status supports(const KernelSpec& spec) const override { return cpu_->supports(spec); }
  Routine prepare(const KernelSpec& spec) override {
    Routine routine = cpu_->prepare(spec);
    for (Packing& packing : routine.packings) {
      packing.pack = [this, pack = packing.pack](HostConstants constants) {
        ++packed;
        return pack(constants);
      };
    }
    return routine;
  }
  void flush() override {}
  void finish() override {}

  int packed = 0;

 private:
  BackendPtr cpu_ = cpu_backend();
};

TEST(PackedOnce, ASecondPlanPacksNothing) {
  const auto network = [](const Tensors& x) {
    const Tensor image = relu(convolution(x[0], noise({32, 3, 3, 3}, 1), noise({32}, 2)));
    return Tensors{convolution(image, noise({32, 1, 3, 3}, 3), {}, {.groups = 32}),
                   matmul(matmul(x[1], noise({40, 50}, 4)), transpose(noise({60, 50}, 5)))};
  };
  const Tensors first{noise({1, 3, 9, 9}, 6), noise({20, 40}, 7)};
  const Graph graph = Graph::capture_list(network, {first[0].info(), first[1].info()});
  const auto cpu = std::make_shared<CountingCpu>();
  FirstStagePlanner planner(graph, cpu);

  const auto plan = planner.plan_for(first);
  EXPECT_EQ(cpu->packed, 4);
  EXPECT_NE(planner.plan_for(Tensors{noise({2, 3, 30, 11}, 8), noise({7, 40}, 9)}), plan);
  EXPECT_EQ(cpu->packed, 4);
}

}  // namespace
}  // namespace tercet::testing
