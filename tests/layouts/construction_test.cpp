// Making tensors from their arrays, and refusing arrays that are wrong.
#include "samples.hpp"
#include "support/errors.hpp"
#include "support/every_device.hpp"

namespace tercet::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Ge;
using ::testing::Le;

Tensor csr(const std::vector<std::int32_t>& offsets, const std::vector<std::int32_t>& indices) {
  return sparse_compressed(Layout::SparseCsr, ints(offsets), ints(indices),
                           counting({std::ssize(indices)}) + 1, {2, 3});
}

TEST(Layouts, HavePyTorchsNamesAndNumbers) {
  const std::vector<std::pair<std::string, std::string>> names{
      {"Strided", "torch.strided"},      {"Sparse", "torch.sparse_coo"},
      {"SparseCsr", "sparse_csr"},       {"Mkldnn", "torch._mkldnn"},
      {"SparseCsc", "sparse_csc"},       {"SparseBsr", "sparse_bsr"},
      {"SparseBsc", "torch.sparse_bsc"}, {"Jagged", "jagged"}};
  ASSERT_EQ(names.size(), static_cast<std::size_t>(Layout::NumOptions));
  for (std::size_t number = 0; number < names.size(); ++number) {
    EXPECT_EQ(to_string(static_cast<Layout>(number)), names[number].first);
    EXPECT_EQ(parse_layout(names[number].first), static_cast<Layout>(number));
    EXPECT_EQ(parse_layout(names[number].second), static_cast<Layout>(number));
  }
  EXPECT_THAT([] { parse_layout("csr"); }, Rejects("the layouts are Strided, Sparse, SparseCsr"));
  EXPECT_THAT([] { to_layout(counting({2, 2}), Layout::NumOptions); }, Rejects("8 is not"));
}

TEST(Layouts, ShareTheirArrays) {
  const Tensor offsets = ints({0, 1, 3});
  const Tensor indices = ints({2, 0, 1});
  const Tensor values = floats({1, 2, 3});
  const Tensor x = sparse_compressed(Layout::SparseCsr, offsets, indices, values, {2, 3});
  EXPECT_EQ(x.offsets().bytes().data(), offsets.bytes().data());
  EXPECT_EQ(x.indices().bytes().data(), indices.bytes().data());
  EXPECT_EQ(x.values().bytes().data(), values.bytes().data());
  EXPECT_EQ(sin(x).indices().bytes().data(), indices.bytes().data());
  EXPECT_EQ(to_layout(x, Layout::Sparse).values().bytes().data(), values.bytes().data());
  EXPECT_EQ(jagged(values, offsets).values().bytes().data(), values.bytes().data());
  values.data<float>()[0] = 7;
  EXPECT_THAT(x.to_vector<float>(), ElementsAre(0, 0, 7, 2, 3, 0));
  EXPECT_EQ(to_string(x),
            "float32[2, 3] SparseCsr, offsets int32[3] [0, 1, 3], indices int32[3] "
            "[2, 0, 1], values float32[3] [7.0, 2.0, 3.0]");
}

TEST(Layouts, MeanWhatPyTorchsDo) {
  const Tensor by_columns = sparse_compressed(Layout::SparseCsc, ints({0, 1, 1, 3}),
                                              ints({1, 0, 1}), floats({1, 2, 3}), {2, 3});
  EXPECT_THAT(by_columns.to_vector<float>(), ElementsAre(0, 0, 2, 1, 0, 3));
  // A block is row-major in both layouts.
  const Tensor block = counting({1, 2, 2}) + 1;
  EXPECT_THAT(sparse_compressed(Layout::SparseBsr, ints({0, 1}), ints({1}), block, {2, 4})
                  .to_vector<float>(),
              ElementsAre(0, 0, 1, 2, 0, 0, 3, 4));
  EXPECT_THAT(sparse_compressed(Layout::SparseBsc, ints({0, 0, 1}), ints({0}), block, {2, 4})
                  .to_vector<float>(),
              ElementsAre(0, 0, 1, 2, 0, 0, 3, 4));
  const Tensor rows = jagged(floats({1, 2, 3}), ints({0, 2, 2, 3}));
  EXPECT_EQ(rows.shape(), (Dims{3, kRagged}));
  EXPECT_THAT(to_padded(rows, -1).to_vector<float>(), ElementsAre(1, 2, -1, -1, 3, -1));
  EXPECT_THAT(to_padded(rows, 0, 1).to_vector<float>(), ElementsAre(1, 0, 3));
  EXPECT_THAT(to_layout(counting({1, 5, 1}), Layout::Mkldnn, {{4}}).values().to_vector<float>(),
              ElementsAre(0, 1, 2, 3, 4, 0, 0, 0));
}

TEST(Layouts, DuplicatesAddUpBeforeAnythingElse) {
  const Tensor x = sparse_coo(reshape(ints({2, 0, 2}), {1, 3}), floats({-5, -1, 2}), {4});
  EXPECT_THAT(x.values().to_vector<float>(), ElementsAre(-5, -1, 2));
  EXPECT_THAT(abs(x).to_vector<float>(), ElementsAre(1, 0, 3, 0));
  EXPECT_THAT(argmax(x).to_vector<std::int32_t>(), ElementsAre(1));
  const Tensor halves = x.with_values(floats({0.5, 0, 0.5}));
  EXPECT_THAT(cast(halves, DataType::Int8).to_vector<std::int8_t>(), ElementsAre(0, 0, 1, 0));
  const Tensor flags = x.with_values(Tensor::from({true, false, true}, {3}));
  EXPECT_THAT(flags.to_vector<bool>(), ElementsAre(false, false, true, false));
  const Tensor scalar = sparse_coo(Tensor::empty({DataType::Int64, {0, 2}}), floats({1, 2}), {});
  EXPECT_THAT(scalar.to_vector<float>(), ElementsAre(3));
}

TEST(Layouts, AWrongEntryIsNamed) {
  EXPECT_THAT([] { csr({1, 1, 2}, {0, 1}); }, Rejects("offsets[0] is 1; it must be 0"));
  EXPECT_THAT([] { csr({0, 2, 1}, {0, 1}); }, Rejects("offsets[2] is 1; it must not be below"));
  EXPECT_THAT([] { csr({0, 9, 2}, {0, 1}); }, Rejects("offsets[1] is 9; it must not be above"));
  EXPECT_THAT(
      [] {
        csr({0, 1, 1}, {0, 1});
      },
      Rejects("offsets[2] is 1; it must be the number of entries, 2"));
  EXPECT_THAT([] { csr({0, 2}, {0, 1}); }, Rejects("offsets has shape [2]; it must be [3]"));
  EXPECT_THAT([] { csr({0, 1, 2}, {0, 3}); }, Rejects("indices[1] is 3, but there are 3 columns"));
  EXPECT_THAT([] { csr({0, 1, 2}, {-1, 0}); }, Rejects("indices[0] is -1"));
  EXPECT_THAT([] { csr({0, 0, 2}, {1, 1}); }, Rejects("indices[1] is 1, after 1 in row 1"));
  EXPECT_THAT(
      [] {
        sparse_coo(reshape(ints({0, 1, 2, 5}), {2, 2}), floats({1, 2}), {2, 5});
      },
      Rejects("indices[1, 1] is 5, but axis 1 has extent 5"));
  EXPECT_THAT(
      [] {
        sparse_coo(reshape(ints({0, 1}), {1, 2}), floats({1, 2, 3}), {2});
      },
      Rejects("values has shape [3]"));
  EXPECT_THAT(
      [] {
        sparse_coo(counting({1, 2}), floats({1, 2}), {2});
      },
      Fails(ErrorCode::InvalidType, "indices has type float32"));
  EXPECT_THAT(
      [] {
        sparse_compressed(Layout::SparseBsr, ints({0, 1}), ints({0}), counting({1, 2, 2}), {2, 5});
      },
      Rejects("blocks of [2, 2] do not divide matrices of [2, 5]"));
  EXPECT_THAT([] { jagged(floats({1, 2}), ints({0, 3})); }, Rejects("offsets[1] is 3"));
  EXPECT_THAT([] { jagged(floats({}), ints({})); }, Rejects("offsets has shape [0]"));
  EXPECT_THAT(
      [] {
        from_padded(counting({2, 2}), ints({0, 3, 3}));
      },
      Rejects("the longest row has 3"));
  EXPECT_THAT([] { channel_blocked(counting({1, 1, 4}), 2); }, Rejects("lane 2 of the last block"));
  EXPECT_THAT([] { channel_blocked(counting({1, 1, 3}), 3); }, Rejects("[4], [8] or [16]"));
  EXPECT_THAT(
      [] {
        to_layout(reshape(floats({1, 0, 1, 1}), {2, 1, 2}), Layout::SparseCsr);
      },
      Rejects("matrix 1 of the batch has 2 entries, and the first has 1"));
}

TEST(Layouts, WhatTakesOnlyStridedTensorsNamesTheFix) {
  const Tensor x = csr({0, 1, 2}, {0, 1});
  Tensor output;
  EXPECT_THAT([&] { cumsum(x); }, Rejects("cumsum: the tensor has layout SparseCsr"));
  EXPECT_THAT([&] { x.bytes(); }, Rejects("to_layout()"));
  EXPECT_THAT([&] { configure(Unary{UnaryOp::Sin}, {x}, output); }, Rejects("to_layout()"));
  EXPECT_THAT([&] { Tensor::empty(x.info()); }, Rejects("to_layout()"));
  EXPECT_THAT([&] { save_tensor(x, "unwritten.npy"); }, Rejects("to_layout()"));
  EXPECT_THAT([&] { save_tensor(x, "unwritten.pb"); }, Rejects("to_layout()"));
  EXPECT_THAT([&] { counting({2}).values(); }, Rejects("is Strided"));
}

TERCET_DEVICE_SUITE(ChangedIndices, test_devices());

// Under a sanitizer, or the Vulkan layer, a stray access fails this too.
TEST_P(ChangedIndices, StayWithinTheirTensors) {
  const Tensor offsets = ints({0, 17000, 40000}).to(device());
  const Tensor indices = counting({40000}, DataType::Int32).to(device());
  const Tensor ones = (counting({40000}) * 0 + 1).to(device());
  const Tensor x = sparse_compressed(Layout::SparseCsr, offsets, indices, ones, {2, 40000});
  compute_into(Copy{}, {ints({0, INT32_MAX, -7}).to(device())}, offsets);
  compute_into(Binary{BinaryOp::Multiply}, {indices, Tensor::from({-999'999}, {})}, indices);
  EXPECT_THAT(matmul(x, ones).to_vector<float>(), ElementsAre(AllOf(Ge(1), Le(40000)), 0));
  EXPECT_THAT(sum(x, {1}).to_vector<float>(), ElementsAre(40000, 0));
  EXPECT_THAT(argmax(x, 1).to_vector<std::int32_t>(), ElementsAre(0, 0));
  EXPECT_THAT([&] { to_layout(x, Layout::SparseCsc); }, Rejects("offsets[1] is"));
}

}  // namespace
}  // namespace tercet::testing
