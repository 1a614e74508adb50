#include "products.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "conformance/cases/case_list.hpp"
#include "conformance/reference/reference.hpp"
#include "conformance/staging.hpp"
#include "support/tensors.hpp"
#include "tercet/tercet.hpp"

namespace tercet::testing {
namespace {

using conformance::Array;
using conformance::Input;

std::string describe(const std::vector<Input>& inputs) {
  std::string text;
  for (const Input& input : inputs) {
    text += fmt::format(" {} {}", conformance::label_of(input.spacing), to_string(input.info));
  }
  return text;
}

// Dense and transposed ones most often, as those have paths of their own.
Spacing random_spacing(Random& random) {
  if (random.one_in(3)) return Spacing::Dense;
  if (random.one_in(3)) return Spacing::Transposed;
  return conformance::kViewSpacings[random.below(std::ssize(conformance::kViewSpacings))];
}

// Often very small, and often a multiple of four.
std::int64_t random_extent(Random& random, std::int64_t most) {
  if (random.one_in(4)) return 1 + random.below(5);
  return random.one_in(3) ? 4 + 4 * random.below(most / 4) : 1 + random.below(most);
}

Tensor in_vectors(const Array& values, int axis, const Device& device) {
  const int last = values.rank() - 1;
  Dims swap;
  for (int i = 0; i <= last; ++i) swap.push_back(i == axis ? last : i == last ? axis : i);
  Dims block = values.shape();
  std::swap(block[axis], block[last]);
  block[last] += 4 - block[last] % 4;

  Dims strides = conformance::Placement::dense(block).strides;
  std::swap(strides[axis], strides[last]);
  Array memory(TensorInfo{values.type(), block});
  std::fill(memory.bytes().begin(), memory.bytes().end(), std::byte{0xFF});
  memory.scatter(values, {values.shape(), strides});
  return transpose(slice(memory.to_tensor(device), last, 0, values.shape()[axis]), swap);
}

void expect_same(const Case& tested, const Array& got, const Array& wanted) {
  const bool is_float = kFloats.contains(wanted.type());
  for (std::int64_t i = 0; i < wanted.size(); ++i) {
    if (got.bits(i) == wanted.bits(i)) continue;
    if (is_float && std::isnan(got.real(i)) && std::isnan(wanted.real(i))) continue;
    FAIL() << tested.name << ": element " << i << " is "
           << conformance::describe(got.type(), got.bits(i)) << ", not "
           << conformance::describe(wanted.type(), wanted.bits(i));
  }
}

// The spare lanes hold `spare`.
Tensor in_blocks(const Array& plain, std::int64_t block, double spare) {
  Dims shape = plain.shape();
  const std::int64_t channels = shape[1];
  const std::int64_t pixels = shape.slice(2, shape.size()).product();
  shape[1] = (channels + block - 1) / block;
  shape.push_back(block);
  Array blocked(TensorInfo{plain.type(), shape});
  for (std::int64_t i = 0; i < blocked.size(); ++i) {
    const std::int64_t plane = i / block / pixels;
    const std::int64_t channel = plane % shape[1] * block + i % block;
    const std::int64_t from = (plane / shape[1] * channels + channel) * pixels + i / block % pixels;
    blocked.set(
        i, channel < channels ? plain.bits(from) : conformance::from_real(plain.type(), spare));
  }
  return blocked.to_tensor();
}

}  // namespace

Input factor(DataType type, const Dims& shape, Spacing spacing) {
  if (!kFloats.contains(type)) return {{type, shape}, conformance::any_bits(), spacing};
  return {{type, shape},
          conformance::one_of(conformance::bits_of(type, {-3, -2, -1, 1, 2, 5})),
          spacing};
}

Case matmul_case(const Input& a, const Input& b) {
  return {"matmul" + describe({a, b}), MatMul{}, {a, b}};
}

Case convolution_case(const Convolution& options, const std::vector<Input>& inputs) {
  return {fmt::format("convolution{}, strides {}, dilations {}, pads {} and {}, groups {}",
                      describe(inputs), to_string(options.strides), to_string(options.dilations),
                      to_string(options.pads_begin), to_string(options.pads_end), options.groups),
          options, inputs};
}

Case random_matmul(Random& random, DataType type, std::int64_t most) {
  const std::int64_t depth = random_extent(random, most);
  Dims a{random_extent(random, most), depth};
  Dims b{depth, random_extent(random, most)};
  for (int axis = 0; axis < 3 && random.one_in(3); ++axis) {
    a.insert(0, random.one_in(3) ? 1 : 2);
    b.insert(0, random.one_in(3) ? 1 : 2);
  }
  const Input left = factor(type, a, random_spacing(random));
  Case result = matmul_case(left, factor(type, b, random_spacing(random)));
  if (random.one_in(2)) result.output_spacing = Spacing::Dense;
  return result;
}

Case random_convolution(Random& random, DataType type, std::int64_t most_channels) {
  Convolution options{.groups = 1 + random.below(3)};
  const std::int64_t channels = 1 + random.below(most_channels);
  Dims x{1 + random.below(2), channels * options.groups};
  Dims weights{(1 + random.below(most_channels == 1 ? 4 : 13)) * options.groups, channels};
  const std::int64_t rank = 1 + random.below(3);
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    options.strides.push_back(random.one_in(2) ? 1 : 1 + random.below(4));
    options.dilations.push_back(random.one_in(2) ? 1 : 1 + random.below(3));
    options.pads_begin.push_back(random.one_in(2) ? 0 : random.below(5));
    options.pads_end.push_back(random.one_in(2) ? 0 : random.below(5));
    weights.push_back(1 + random.below(rank == 3 ? 3 : 4));
    const std::int64_t span = (weights.back() - 1) * options.dilations.back() + 1;
    const std::int64_t least = span - options.pads_begin.back() - options.pads_end.back();
    const std::int64_t spare = axis + 1 < rank ? 5 : random.one_in(3) ? 4 : 80 / rank;
    x.push_back(std::max<std::int64_t>(least, 1) + random.below(spare));
  }
  std::vector inputs{factor(type, x, random_spacing(random)),
                     factor(type, weights, random_spacing(random))};
  if (random.one_in(2)) inputs.push_back(factor(type, {weights[0]}, random_spacing(random)));
  return convolution_case(options, inputs);
}

void expect_exact(const Case& tested, const Device& device) {
  const std::vector<Array> inputs = tested.make_inputs();
  const Array wanted = conformance::reference(tested.op, inputs).values;
  const auto [got, stray_write] =
      conformance::StagedCase(tested, inputs, wanted.info(), device).run();
  EXPECT_EQ(stray_write, "") << tested.name;
  expect_same(tested, got, wanted);
}

void expect_same_bits_in_blocks(Case tested, Random& random, const Device& device) {
  const bool is_cpu = device.info().kind == DeviceKind::Cpu;
  for (Input& input : tested.inputs) input.fill = is_cpu ? input.fill : conformance::between(-1, 1);
  const std::vector<Array> inputs = tested.make_inputs();
  const BlockedConvolution op{std::get<Convolution>(tested.op), 4 << random.below(3)};
  const std::int64_t block = random.one_in(2) ? op.block : 1 + random.below(17);
  SCOPED_TRACE(fmt::format("{}, blocks {} to {}", tested.name, block, op.block));
  const auto run = [&](const Operator& each, const Tensor& x) {
    std::vector operands{x};
    for (const Array& input : std::span(inputs).subspan(1)) {
      operands.push_back(input.to_tensor(x.device()));
    }
    return compute(each, operands);
  };
  const Tensor wanted = in_blocks(Array(run(op.options, inputs[0].to_tensor(device))), op.block, 0);
  const Tensor x = in_blocks(inputs[0], block, std::nan(""));
  EXPECT_TRUE(same_bits(run(op, x.to(device)), wanted));
  const Graph graph = Graph::capture([&](const Tensor& fed) { return run(op, fed); }, {x.info()});
  EXPECT_TRUE(
      same_bits(Session(graph, device, {.strict = true, .winograd = false}).run({x})[0], wanted));
}

void expect_exact_in_vectors(const Case& tested, const std::vector<int>& innermost,
                             const Device& device) {
  SCOPED_TRACE("innermost axes " + ::testing::PrintToString(innermost));
  const std::vector<Array> inputs = tested.make_inputs();
  std::vector<Tensor> tensors;
  tensors.reserve(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    tensors.push_back(in_vectors(inputs[i], innermost[i], device));
  }
  expect_same(tested, Array(compute(tested.op, tensors)),
              conformance::reference(tested.op, inputs).values);
}

}  // namespace tercet::testing
