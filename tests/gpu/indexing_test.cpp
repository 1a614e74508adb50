// Gathers and scatters whose tables, indices and updates are all larger than one binding.
#include <gmock/gmock.h>

#include "core/tensor/handles.hpp"
#include "harness.hpp"
#include "recording_driver.hpp"
#include "shaders/gpu_backend.hpp"
#include "support/neon_device.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

using enum DataType;

TERCET_GPU_SUITE(GpuIndexing, one_gpu_api());

Device as_device(Backend& backend) { return Internal::device({BackendPtr(), &backend}); }

Tensor values(DataType type, const Dims& shape, Random& random) {
  return cast(noise(shape, random()) * 50 + 100, type);
}

Tensor indices_below(std::int64_t extent, const Dims& shape, Random& random) {
  std::vector<std::int64_t> indices(shape.product());
  for (std::int64_t& index : indices)
    index = static_cast<std::int64_t>(random() % (2 * extent)) - extent;
  return Tensor::from(indices, shape);
}

// The same values on `device`, in memory that runs backwards along the first axis.
Tensor reversed_on(const Device& device, const Tensor& x) {
  const auto flip = [](const Tensor& t) { return slice(t, 0, -1, INT64_MIN, -1); };
  return flip(flip(x).to(device));
}

void expect_as_on_neon(const Device& gpu, const Operator& op, const std::vector<Tensor>& inputs) {
  const Tensor expected =
      on_neon([&](const auto& in) { return std::vector{compute(op, in)}; }, inputs)[0];
  for (const bool is_reversed : {false, true}) {
    std::vector<Tensor> moved;
    moved.reserve(inputs.size());
    for (const Tensor& x : inputs) moved.push_back(is_reversed ? reversed_on(gpu, x) : x.to(gpu));
    EXPECT_TRUE(same_bits(compute(op, moved), expected)) << name_of(op) << " " << is_reversed;
  }
  EXPECT_THAT(gpu.fallbacks(), ::testing::IsEmpty());
}

TEST_P(GpuIndexing, GathersFromEverySlabOfATable) {
  const Device gpu = as_device(tiny_gpu());
  for (const DataType type : {Uint8, Float, Complex128}) {
    const Tensor table = values(type, {type == Complex128 ? 19 : 190, 53}, random());
    const std::int64_t rows = table.shape()[0];
    expect_as_on_neon(gpu, Gather{0}, {table, indices_below(rows, {40}, random())});
    expect_as_on_neon(gpu, Gather{1}, {table, indices_below(53, {5}, random())});
    expect_as_on_neon(gpu, GatherNd{}, {table, indices_below(19, {600, 2}, random())});
  }
}

TEST_P(GpuIndexing, ScattersInOrderAcrossBatchesAndSlabs) {
  const Device gpu = as_device(tiny_gpu());
  for (const auto& [type, op] :
       {std::pair(Uint8, ScatterOp::Replace), std::pair(Float, ScatterOp::Replace),
        std::pair(Uint8, ScatterOp::Add), std::pair(Float, ScatterOp::Add)}) {
    const Tensor table = values(type, {90, 53}, random());
    expect_as_on_neon(
        gpu, ScatterNd{op},
        {table, indices_below(90, {140, 1}, random()), values(type, {140, 53}, random())});
    expect_as_on_neon(
        gpu, ScatterElements{0, op},
        {table, indices_below(4, {13, 50}, random()), values(type, {13, 50}, random())});
    expect_as_on_neon(gpu, ScatterNd{op},
                      {values(type, {2, 4200}, random()), indices_below(2, {3, 1}, random()),
                       values(type, {3, 4200}, random())});
  }
}

std::int64_t dispatches_of(const Operator& op, const std::vector<TensorInfo>& infos) {
  Recording recording;
  const Device gpu =
      Internal::device(make_gpu_backend(std::make_unique<RecordingDriver>(recording)));
  std::vector<Tensor> inputs;
  inputs.reserve(infos.size());
  for (const TensorInfo& info : infos) inputs.push_back(Tensor::empty(info, gpu));
  Tensor output;
  const Kernel kernel = configure(op, inputs, output);
  kernel.run(kernel.window(), {});
  return gpu.counters().dispatches;
}

TEST(GpuIndexingPlans, LargeTensorsTakeFewDispatches) {
  const TensorInfo embedding{Float, {250'000, 768}};
  const TensorInfo list{Float, {4'000'000}};
  const TensorInfo places{Int64, {4'000'000}};
  EXPECT_EQ(dispatches_of(Gather{}, {embedding, {Int64, {8, 128}}}), 8);
  EXPECT_LE(dispatches_of(ScatterNd{}, {embedding, {Int64, {9, 1}}, {Float, {9, 768}}}), 40);
  EXPECT_LE(dispatches_of(ScatterElements{}, {list, places, list}), 32);
  EXPECT_LE(dispatches_of(ScatterElements{0, ScatterOp::Add}, {list, places, list}), 400);
}

}  // namespace
}  // namespace tercet::testing
