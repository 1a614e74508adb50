#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "core/base/fail.hpp"
#include "harness.hpp"
#include "neon/cpu_backend.hpp"
#include "neon/strings/string_casts.hpp"

namespace tercet::testing {
namespace {

using enum DataType;

template <class T>
T read(const std::string& text) {
  T value{};
  EXPECT_TRUE(neon::text_reader(data_type_of<T>())(text, &value)) << text;
  return value;
}

std::span<std::string> strings_in(const BufferPtr& buffer) {
  return {reinterpret_cast<std::string*>(buffer->host_data()), buffer->size() / size_of(String)};
}

// Too long to lie within a std::string, so that a bytewise copy would be freed twice.
BufferPtr numbered_strings(const View& view, std::string_view prefix) {
  BufferPtr buffer = allocate_strings(footprint(view).size());
  int number = 0;
  for (std::string& text : strings_in(buffer)) text = fmt::format("{}{:>30}", prefix, number++);
  return buffer;
}

// The position in its buffer of each element of `view`.
std::vector<std::int64_t> positions(const View& view) {
  std::vector<std::int64_t> all;
  conformance::Placement{view.shape, view.strides, view.offset}.for_each(
      [&](std::int64_t, std::int64_t position) { all.push_back(position); });
  return all;
}

void run_window(const KernelSpec& spec, const Bindings& bindings, Window window) {
  const BackendPtr backend = make_cpu_backend(1);
  backend->prepare(spec).kernels.front()->run(bindings, window, {});
}

TEST(CpuStrings, SelectWritesOnlyItsWindowInAnyLayouts) {
  Expression select;
  const int picks = select.input(0, Bool);
  const int if_true = select.input(1, String);
  select.select(picks, if_true, select.input(2, String));
  for (int seed = 0; seed < 100 && !HasFailure(); ++seed) {
    Random random(seed);
    const TensorInfo info{String, random.shape(300)};
    const TensorInfo bools{Bool, info.shape};
    const Operand condition(random.layout(bools, true), random.values(bools), random);
    const View x = random.layout(info, true);
    const View y = random.layout(info, true);
    const View output = random.layout(info, false);
    const Bindings bindings{{condition.buffer, numbered_strings(x, "x"), numbered_strings(y, "y")},
                            numbered_strings(output, "old"),
                            nullptr};
    const std::int64_t begin = random.below(output.size());
    const Window window{begin, begin + 1 + random.below(output.size() - begin)};

    const std::span<std::string> result = strings_in(bindings.output);
    std::vector<std::string> expected(result.begin(), result.end());
    const Array takes_x = condition.read();
    const std::array places{positions(output), positions(x), positions(y)};
    for (std::int64_t i = window.begin; i < window.end; ++i) {
      const int side = takes_x.bits(i) != 0 ? 1 : 2;
      expected[places[0][i]] = strings_in(bindings.inputs[side])[places[side][i]];
    }
    run_window({MapPrimitive{select}, {condition.view, x, y}, output}, bindings, window);
    EXPECT_TRUE(std::ranges::equal(result, expected)) << "seed " << seed;
  }
}

TEST(CpuStrings, ChainsAreUnsupported) {
  Expression chain;
  chain.unary(ElementOp::Neg, chain.cast(chain.input(0, String), Float));
  const KernelSpec spec{
      MapPrimitive{chain}, {View::dense({String, {2}})}, View::dense({Float, {2}})};
  EXPECT_EQ(make_cpu_backend(1)->supports(spec).code(), ErrorCode::Unsupported);
  EXPECT_THROW(make_cpu_backend(1)->prepare(spec), Error);
}

TEST(CpuStrings, AFailedCastNamesTheElementAndShortensItsText) {
  Expression cast;
  cast.cast(cast.input(0, String), Int32);
  const View input = View::dense({String, {2, 3}});
  const Bindings bindings{{numbered_strings(input, "")}, allocate_host(6 * sizeof(int)), nullptr};
  const std::string start(39, 'a');
  strings_in(bindings.inputs[0])[4] = start + "\u00e9 and more";
  const Status status = as_status([&] {
    run_window({MapPrimitive{cast}, {input}, View::dense({Int32, {2, 3}})}, bindings, {2, 6});
    return Status();
  });
  EXPECT_EQ(status.code(), ErrorCode::InvalidArgument);
  EXPECT_EQ(status.message(),
            "element 4 is " + quote(start) + "..., but a cast to int32 needs a number");
}

TEST(CpuStrings, RefusesWhatIsNotANumber) {
  for (const char* text : {"", " ", ".", "-", "+-1", "--1", "- 1", "1 2", "1e", "1e+", "e5", "1,5",
                           "1.2.3", "0x10", "1_000", "1f", "infinit", "nan(1)", "true"}) {
    double value = 0;
    EXPECT_FALSE(neon::text_reader(Double)(text, &value)) << text;
  }
}

TEST(CpuStrings, ReadsFloatsOfAnyRange) {
  EXPECT_EQ(read<double>("\t+.5E+1 \n"), 5);
  EXPECT_EQ(read<double>("-007."), -7);
  EXPECT_EQ(read<double>("-InFiNiTy"), -INFINITY);
  EXPECT_TRUE(std::isnan(read<float>("+NaN")));
  EXPECT_EQ(read<double>("1.7976931348623158e308"), std::numeric_limits<double>::max());
  EXPECT_EQ(read<double>("1.7976931348623159e308"), INFINITY);
  EXPECT_EQ(read<double>("2.5e-324"), 0x1p-1074);
  EXPECT_EQ(read<double>("2.4e-324"), 0);
  EXPECT_EQ(read<float>("1e99999999999999999999999"), INFINITY);
  EXPECT_EQ(read<float>("0e99999999999999999999999"), 0);
  EXPECT_EQ(std::bit_cast<std::uint32_t>(read<float>("-1e-99999999999999999999999")), 1U << 31);
  EXPECT_EQ(read<double>("0." + std::string(999, '0') + "3e1000"), 3);
}

// The nearest float64 of each of these is the tie itself.
TEST(CpuStrings, RoundsOnceBesideATie) {
  EXPECT_EQ(read<tercet::Float16>("2049").bits, 0x6800);
  EXPECT_EQ(read<tercet::Float16>("2049.00000000000000000001").bits, 0x6801);
  EXPECT_EQ(read<tercet::Float16>("-2050.99999999999999999999").bits, 0xE801);
  EXPECT_EQ(read<tercet::Float16>("65519.99999999999999999999").bits, 0x7BFF);
  EXPECT_EQ(read<tercet::Float16>("65520").bits, 0x7C00);
  EXPECT_EQ(read<tercet::BFloat16>("257.00000000000000000001").bits, 0x4381);
  EXPECT_EQ(read<float>("16777217.00000000000000000001"), 16777218);
  const std::string half_of_least = fmt::format("{:.150f}", 0x1p-150);
  EXPECT_EQ(read<float>(half_of_least), 0);
  EXPECT_EQ(read<float>(half_of_least + "1"), 0x1p-149F);
}

TEST(CpuStrings, ReadsIntegersExactlyThenTruncatesAndSaturates) {
  EXPECT_EQ(read<std::uint64_t>("18446744073709551614.9"), UINT64_MAX - 1);
  EXPECT_EQ(read<std::uint64_t>("1.8446744073709551613e19"), UINT64_MAX - 2);
  EXPECT_EQ(read<std::uint64_t>("18446744073709551616"), UINT64_MAX);
  EXPECT_EQ(read<std::uint64_t>("-1"), 0U);
  EXPECT_EQ(read<std::int64_t>("-9223372036854775807"), INT64_MIN + 1);
  EXPECT_EQ(read<std::int64_t>("-9223372036854775809"), INT64_MIN);
  EXPECT_EQ(read<std::int32_t>("0.99999999999999999999"), 0);
  EXPECT_EQ(read<std::int32_t>("-1299e-2"), -12);
  EXPECT_EQ(read<std::int32_t>("12e3"), 12000);
  EXPECT_EQ(read<std::int8_t>("inf"), 127);
  EXPECT_EQ(read<std::int8_t>("-1e400"), -128);
  EXPECT_EQ(read<std::int8_t>("nan"), 0);
}

TEST(CpuStrings, ReadsBoolsFromWordsAndNumbers) {
  for (const char* text : {" tRUE ", "-2", "1e-999", "nan"}) EXPECT_TRUE(read<bool>(text)) << text;
  for (const char* text : {"False", "0", "-0.0e7"}) EXPECT_FALSE(read<bool>(text)) << text;
}

}  // namespace
}  // namespace tercet::testing
