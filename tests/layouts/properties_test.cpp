// Round trips through every layout, and each operator beside its strided form.
#include "samples.hpp"
#include "support/errors.hpp"
#include "support/every_device.hpp"

namespace tercet::testing {
namespace {

using enum DataType;
using ::testing::ElementsAre;

// A GPU compiles a shader for each type, and takes float32 alone.
class Properties : public DeviceTest {
 protected:
  static bool is_cpu() { return GetParam().name == "cpu"; }

  void for_each_seed(const std::function<void(DataType)>& check) {
    const std::vector types{Float, Float16, Double, Int8, Uint16, Int32, Int64, Uint64, BFloat16};
    for (int seed = 0; seed < seeds_to_try(is_cpu() ? 120 : 4) && !HasFailure(); ++seed) {
      SCOPED_TRACE("seed " + std::to_string(seed));
      random_.seed(seed);
      check(is_cpu() ? types[seed % types.size()] : Float);
    }
  }

  // Calls `check` with a sample in each sparse layout, on the device.
  void for_each_sparse(bool may_be_hybrid,
                       const std::function<void(const Tensor&, const Tensor&)>& check) {
    for_each_seed([&](DataType type) {
      const SparseSample sample = random_sparse(random_, type, may_be_hybrid);
      for (const Layout layout : kSparseLayouts) {
        const Tensor x = sample.in(layout, random_).to(device());
        SCOPED_TRACE(to_string(x.info()));
        check(x, sample.dense);
      }
    });
  }

  Random random_;
};
INSTANTIATE_TEST_SUITE_P(, Properties, ::testing::ValuesIn(cpu_and_one_gpu()),
                         ::testing::PrintToStringParamName());

// Its constructor checks the arrays.
Tensor rebuilt(const Tensor& x) {
  if (x.layout() == Layout::Sparse) return sparse_coo(x.indices(), x.values(), x.shape());
  return sparse_compressed(x.layout(), x.offsets(), x.indices(), x.values(), x.shape());
}

TEST_P(Properties, EverySparseLayoutConvertsToEveryOther) {
  for_each_seed([&](DataType usual) {
    const DataType type =
        !is_cpu() ? usual : std::vector{usual, Bool, Complex64}[below(3, random_)];
    const SparseSample sample = random_sparse(random_, type);
    for (const Layout from : kSparseLayouts) {
      const Tensor x = sample.in(from, random_).to(device());
      EXPECT_TRUE(same_bits(to_layout(x, Layout::Strided).to(Device()), sample.dense))
          << x.info().layout_options.dense_rank;
      for (const Layout to : kSparseLayouts) {
        const Tensor y = to_layout(x, to, sample.options_for(to));
        EXPECT_EQ(y.info(), (TensorInfo{type, x.shape(), to, sample.options_for(to)}));
        EXPECT_TRUE(same_values(rebuilt(y), sample.dense))
            << to_string(from) << " to " << to_string(to);
      }
    }
  });
}

TEST_P(Properties, JaggedAndBlockedTensorsSurviveRoundTrips) {
  for_each_seed([&](DataType type) {
    const Tensor rows =
        random_jagged(random_, Dims::filled(below(3, random_), 2), type).to(device());
    const Tensor padded = to_padded(rows);
    EXPECT_TRUE(
        same_values(from_padded(to_padded(rows, 9, 30), rows.offsets()).values(), rows.values()));
    EXPECT_TRUE(same_values(to_layout_of(padded, rows).values(), rows.values()));
    for (const Layout layout :
         {Layout::Sparse, Layout::SparseCsr, Layout::SparseCsc, Layout::Mkldnn})
      EXPECT_TRUE(same_values(to_layout(rows, layout), padded)) << to_string(layout);

    const Tensor images =
        whole_numbers({2, 1 + below(20, random_), 3, 2}, random_, type).to(device());
    const Tensor blocked = to_layout(images, Layout::Mkldnn, {{4 << below(3, random_)}});
    EXPECT_TRUE(same_values(channel_blocked(blocked.values(), images.shape()[1]), images));
    EXPECT_TRUE(same_values(to_layout(blocked, Layout::Mkldnn, {{8}}), images));
    EXPECT_TRUE(same_values(to_layout(blocked, Layout::Jagged), images));
    EXPECT_TRUE(same_values(to_layout(blocked, Layout::Sparse), images));
  });
}

TEST_P(Properties, ElementwiseOperatorsMatchTheStridedOnes) {
  for_each_sparse(true, [&](const Tensor& x, const Tensor& dense) {
    EXPECT_EQ(abs(x).layout(), x.layout());
    EXPECT_TRUE(same_values(abs(x), abs(dense)));
    EXPECT_TRUE(same_values(x * 3 + x / 2, dense * 3 + dense / 2));
    EXPECT_TRUE(
        same_values(select(greater(x, 1), x, -x), select(greater(dense, 1), dense, -dense)));
    Dims shape = dense.shape().slice(below(dense.rank(), random_), dense.rank());
    for (std::int64_t& extent : shape) extent = below(2, random_) == 0 ? 1 : extent;
    const Tensor factors = whole_numbers(shape, random_, x.type());
    EXPECT_TRUE(same_values(factors.to(device()) * x, factors * dense));
    EXPECT_TRUE(same_values(to_layout_of(factors.to(device()), x) * x, factors * dense));
    const Tensor picks = whole_numbers({dense.shape()[0]}, random_, Bool);
    EXPECT_TRUE(same_values(select(picks.to(device()), x, x * 2), select(picks, dense, dense * 2)));
  });
}

TEST_P(Properties, ReductionsCountTheImplicitZeros) {
  for_each_sparse(true, [&](const Tensor& x, const Tensor& dense) {
    Dims axes;
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (below(2, random_) == 0) axes.push_back(axis);
    }
    for (const ReduceOp op : {ReduceOp::Sum, ReduceOp::Min, ReduceOp::Max}) {
      const Reduce reduce{op, axes, below(2, random_) == 0};
      EXPECT_TRUE(same_values(compute(reduce, {x}), compute(reduce, {dense})))
          << name_of(reduce) << to_string(axes);
    }
    if (x.type() == Float) {
      const Tensor error = abs(mean(x, axes).to(Device()) - mean(dense, axes));
      EXPECT_LT(max(error).to_vector<float>()[0], 1e-6);
    }
    for (int axis = 0; axis < x.rank(); ++axis) {
      const ArgMinMaxDescriptor search{static_cast<ArgMinMaxFunction>(below(2, random_)), axis,
                                       Int32, below(2, random_) == 0, below(2, random_) == 0};
      EXPECT_TRUE(same_values(arg_min_max(x, search), arg_min_max(dense, search))) << axis;
    }
  });
}

TEST_P(Properties, ProductsMatchTheStridedOnes) {
  for_each_sparse(false, [&](const Tensor& x, const Tensor& dense) {
    const std::int64_t rows = x.shape()[x.rank() - 2];
    const std::int64_t columns = x.shape().back();
    const Dims own_batch = x.rank() > 2 ? x.shape().slice(0, x.rank() - 2) : Dims{2, 3};
    for (const Dims& batch : {Dims(), own_batch}) {
      const auto matrices = [&](std::int64_t height, std::int64_t width) {
        Dims shape = batch;
        shape.push_back(height);
        shape.push_back(width);
        return whole_numbers(shape, random_, x.type());
      };
      const Tensor right = matrices(columns, 1 + below(20, random_));
      const Tensor left = matrices(1 + below(20, random_), rows);
      EXPECT_TRUE(same_values(matmul(x, right.to(device())), matmul(dense, right)));
      EXPECT_TRUE(same_values(matmul(left.to(device()), x), matmul(left, dense)));
    }
    const Tensor vector = whole_numbers({rows}, random_, x.type());
    EXPECT_TRUE(same_values(matmul(vector.to(device()), x), matmul(vector, dense)));
  });
}

TEST_P(Properties, EachJaggedRowIsReducedAsIfAlone) {
  for_each_seed([&](DataType type) {
    const Tensor host = random_jagged(random_, Dims::filled(below(3, random_), 3), type);
    const Tensor x = host.to(device());
    const std::vector<std::int32_t> offsets = host.offsets().to_vector<std::int32_t>();
    const std::vector<Tensor> results{sum(x, {1}), max(x, {1}), min(x, {1}), argmax(x, 1)};
    const Tensor shares = type == Float ? softmax(x, {1}).values().to(Device()) : Tensor();
    for (std::int64_t row = 0; row < host.shape()[0]; ++row) {
      const Tensor own = slice(host.values(), 0, offsets[row], offsets[row + 1]);
      const Tensor none = expand(Tensor::from({-1}, {}), sum(own, {0}).shape());
      const std::vector<Tensor> expected{sum(own, {0}), max(own, {0}), min(own, {0}),
                                         own.shape()[0] == 0 ? none : argmax(own, 0)};
      for (std::size_t i = 0; i < results.size(); ++i)
        EXPECT_TRUE(same_values(squeeze(slice(results[i], 0, row, row + 1), {0}), expected[i]))
            << i;
      if (type != Float || own.size() == 0) continue;
      const Tensor error = slice(shares, 0, offsets[row], offsets[row + 1]) - softmax(own, {0});
      const Tensor mean_error = slice(mean(x, {1}), 0, row, row + 1).to(Device()) - mean(own, {0});
      EXPECT_LT(std::max(max(abs(error)).to_vector<float>()[0],
                         max(abs(mean_error)).to_vector<float>()[0]),
                1e-6);
    }
  });
}

TEST_P(Properties, PaddingLanesStayZero) {
  const Tensor images = whole_numbers({2, 5, 4, 4}, random_).to(device());
  const Tensor x = to_layout(images, Layout::Mkldnn, {{4}});
  const Tensor bias = whole_numbers({5, 1, 1}, random_).to(device());
  const Tensor weights = whole_numbers({6, 5, 3, 3}, random_).to(device());
  const auto network = [&](const Tensor& t) {
    return pool(relu(convolution(t + bias, weights) + 1), {PoolOp::Max, {2, 2}});
  };
  EXPECT_TRUE(same_values(channel_blocked(network(x).values(), 6), network(images)));
  EXPECT_TRUE(same_values(channel_blocked(cos(x).values(), 5), cos(images)));
}

TEST(SparseTensors, RefuseWhatWouldFillTheirZeros) {
  const Tensor x = to_layout(counting({2, 3}), Layout::SparseCsr);
  const std::vector<std::function<Tensor()>> calls{[&] { return cos(x); },
                                                   [&] { return sigmoid(x); },
                                                   [&] { return softplus(x); },
                                                   [&] { return x + 1; },
                                                   [&] { return 1 / x; },
                                                   [&] { return x / x; },
                                                   [&] { return x + counting({3}); },
                                                   [&] { return less(x, 1); },
                                                   [&] { return where(isnan(x), x, 1); }};
  for (const auto& call : calls) EXPECT_THAT(call, Rejects("to_layout(x, Layout::Strided)"));
  EXPECT_TRUE(
      same_values(where(isnan(x), 0, gelu(minimum(x, 2))), gelu(minimum(counting({2, 3}), 2))));
  EXPECT_THAT(
      [&] {
        return x + to_layout(counting({2, 3}) - 1, Layout::SparseCsr);
      },
      Rejects("add: the tensors store different elements"));
  EXPECT_THAT([&] { return x + to_layout(x, Layout::SparseCsc); },
              Rejects("SparseCsr and SparseCsc"));
}

TEST(SparseTensors, NeverGoThroughADenseOne) {
  constexpr std::int64_t kSide = 3'000'000;
  const Tensor indices = Tensor::from<std::int64_t>({kSide - 1, 5, 5, 0, kSide - 2, 7}, {2, 3});
  Tensor x = sparse_coo(indices, floats({1, 2, 4}), {kSide, kSide});
  x = to_layout(to_layout(x, Layout::SparseCsc), Layout::SparseBsr, {{2, 2}});
  EXPECT_THAT(sum(x).to_vector<float>(), ElementsAre(7));
  EXPECT_THAT(slice(argmax(x, 1), 0, 5, 6).to_vector<std::int32_t>(), ElementsAre(7));
  EXPECT_EQ(to_layout(x, Layout::Sparse).values().size(), 12);
}

TEST(SparseTensors, OfManyLinesAreTurnedAndSummedAcross) {
  const Tensor dense = round(noise({37, 2100}, 1) * 0.3) * counting({37, 2100});
  const Tensor rows = to_layout(dense, Layout::SparseCsr);
  const Tensor turned = to_layout(rows, Layout::SparseCsc);
  const Tensor columns = to_layout(dense, Layout::SparseCsc);
  EXPECT_TRUE(same_bits(turned.offsets(), columns.offsets()));
  EXPECT_TRUE(same_bits(turned.indices(), columns.indices()));
  EXPECT_TRUE(same_bits(turned.values(), columns.values()));
  EXPECT_TRUE(same_values(sum(rows, {0}), sum(dense, {0})));
}

// Added one by one, these terms would be 1% off.
TEST(SparseTensors, KeepTheDigitsOfALongSumAcross) {
  const Tensor tall = to_layout(counting({1 << 20, 1}) * 0 + 0.1, Layout::SparseCsr);
  EXPECT_NEAR(sum(tall, {0}).to_vector<float>()[0], 104857.6, 1);
}

TEST(SparseTensors, MayBeEmpty) {
  for (const Dims& shape : {Dims{0, 4}, Dims{4, 0}, Dims{0, 2, 2}, Dims{2, 2, 0}}) {
    const Tensor dense = counting(shape);
    for (const Layout layout : kSparseLayouts) {
      const Tensor x = to_layout(dense, layout, SparseSample{{}, {{2, 2}}}.options_for(layout));
      EXPECT_TRUE(same_values(sin(x), dense));
      for (const int axis : {0, 1}) EXPECT_TRUE(same_values(max(x, {axis}), max(dense, {axis})));
      EXPECT_TRUE(same_values(matmul(x, counting({shape.back(), 3})),
                              matmul(dense, counting({shape.back(), 3}))));
    }
  }
}

}  // namespace
}  // namespace tercet::testing
