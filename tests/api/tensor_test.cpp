#include "support/errors.hpp"
#include "support/every_device.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

using ::testing::ElementsAre;

TERCET_DEVICE_SUITE(Tensors, test_devices());
TERCET_DEVICE_SUITE(GpuTensors, test_gpus());

TEST_P(Tensors, ViewsShareMemoryAndOutliveTheirSource) {
  Tensor whole = counting({2, 3}).to(device());
  const Tensor column = slice(transpose(whole), 0, 1, 2);
  compute_into(Unary{UnaryOp::Neg}, {column}, column);
  EXPECT_THAT(whole.to_vector<float>(), ElementsAre(0, -1, 2, 3, -4, 5));
  whole = {};
  EXPECT_THAT(column.to_vector<float>(), ElementsAre(-1, -4));
}

TEST_P(Tensors, AnyViewMovesToAnyDevice) {
  const Tensor source = counting({4, 5}, DataType::Int8);
  const auto views = [](const Tensor& x) {
    return std::vector{slice(x, 0, 1, 3), slice(x, 1, -1, INT64_MIN, -2), expand(x, {2, 4, 5}),
                       slice(x, 0, 2, 2)};
  };
  const std::vector<Tensor> expected = views(source);
  const std::vector<Tensor> there = views(source.to(device()));
  for (const TestDevice& other : test_devices()) {
    for (std::size_t i = 0; i < there.size(); ++i) {
      EXPECT_TRUE(same_bits(there[i].to(other.open()), expected[i])) << other << ", view " << i;
    }
  }
}

TEST_P(GpuTensors, StayOnTheDeviceBetweenOperators) {
  const Tensor x = noise({8, 9}, 1).to(device());
  const DeviceCounters before = device().counters();
  const Tensor y = argmax(where(isnan(x), x, exp(x)), 1);
  const DeviceCounters after = device().counters();
  EXPECT_EQ(y.device(), device());
  EXPECT_EQ(after.dispatches - before.dispatches, 4);
  EXPECT_EQ(after.bytes_uploaded, before.bytes_uploaded);
  EXPECT_EQ(after.bytes_downloaded, before.bytes_downloaded);
}

TEST_P(GpuTensors, AreNotMixedWithCpuTensorsOrReadInPlace) {
  const Tensor host = counting({3});
  const Tensor there = host.to(device());
  EXPECT_THAT([&] { there + host; }, Rejects("move it with to()"));
  EXPECT_THAT([&] { there.data<float>(); }, Rejects("use to_vector()"));
}

TEST(Tensor, RejectsWhatItCannotHold) {
  EXPECT_THAT([] { Tensor::from<float>({1, 2, 3}, {2, 2}); }, Rejects("there are 3 values"));
  EXPECT_THAT([] { Tensor::empty({DataType::Float, {2, -1}}); }, Rejects("negative extent"));
  EXPECT_THAT([] { Tensor::empty({DataType::Undefined, {2}}); }, Rejects("undefined"));
  EXPECT_THAT(
      [] {
        Tensor::empty({DataType::Int8, {1LL << 32, 0, 1LL << 32}});
      },
      Rejects("above the limit"));
  EXPECT_THAT([] { Dims({1, 1, 1, 1, 1, 1, 1, 1, 1}); }, Fails(ErrorCode::Unsupported, "rank 9"));
  EXPECT_THAT([] { counting({2}).to_vector<std::int32_t>(); }, Rejects("has type float32"));
  EXPECT_THAT([] { exp(Tensor()); }, Rejects("exp: input 0"));
}

TEST(Tensor, ReadsAnyNonZeroByteAsTrue) {
  const std::array bytes{std::byte{0}, std::byte{2}, std::byte{255}};
  EXPECT_THAT(Tensor::from_bytes(bytes, {DataType::Bool, {3}}).to_vector<bool>(),
              ElementsAre(false, true, true));
}

TEST(Tensor, PrintsItsTypeShapeAndValues) {
  EXPECT_EQ(to_string(counting({2, 2}, DataType::Int8)), "int8[2, 2] [[0, 1], [2, 3]]");
  EXPECT_EQ(to_string(Tensor::from({Float16::from(0.1)}, {})), "float16[] 0.1");
  EXPECT_EQ(to_string(counting({100}, DataType::Int32)), "int32[100] [0, 1, 2, ..., 97, 98, 99]");
  EXPECT_EQ(to_string(counting({0, 3})), "float32[0, 3]");
  EXPECT_LT(to_string(expand(counting({}), Dims::filled(8, 6))).size(), 3000U);
}

TEST(Device, NamesAreChecked) {
  EXPECT_THAT([] { Device::open("cuda"); }, Rejects("\"cuda\" is not a device name"));
  EXPECT_THAT([] { Device::open("vulkan:x"); }, Rejects("not a device name"));
  EXPECT_THAT([] { Device::open("vulkan:99"); }, Fails(ErrorCode::DeviceNotFound, "vulkan"));
  EXPECT_THAT([] { Device::open("cpu", {.threads = -1}); }, Rejects("threads is -1"));
  EXPECT_EQ(Device::open("cpu", {.threads = 5}).info().threads, 5);
}

TEST(Device, EveryListedOneOpensUnderItsName) {
  for (const DeviceInfo& info : devices()) {
    const Device device = Device::open(info.name);
    EXPECT_EQ(device.info().hardware, info.hardware);
    EXPECT_EQ(device, Device::open(info.name));
  }
}

}  // namespace
}  // namespace tercet::testing
