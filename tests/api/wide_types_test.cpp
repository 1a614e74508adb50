// Float64, complex and string tensors, which a GPU does not compute on.
#include <algorithm>
#include <complex>

#include "core/tensor/types.hpp"
#include "support/errors.hpp"
#include "support/every_device.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Complex = std::complex<double>;

TERCET_DEVICE_SUITE(WideTypes, cpu_and_one_gpu());
TERCET_DEVICE_SUITE(GpuWideTypes, test_gpus());

Fallback fallback_of(const Device& device, std::string_view op) {
  for (const Fallback& each : device.fallbacks()) {
    if (each.op == op) return each;
  }
  return {};
}

TEST(DataType, HasOnnxsNumbers) {
  const std::vector<std::string_view> names{"undefined",
                                            "float32",
                                            "uint8",
                                            "int8",
                                            "uint16",
                                            "int16",
                                            "int32",
                                            "int64",
                                            "string",
                                            "bool",
                                            "float16",
                                            "float64",
                                            "uint32",
                                            "uint64",
                                            "complex64",
                                            "complex128",
                                            "bfloat16",
                                            "float8_e4m3fn",
                                            "float8_e4m3fnuz",
                                            "float8_e5m2",
                                            "float8_e5m2fnuz",
                                            "uint4",
                                            "int4",
                                            "float4_e2m1fn",
                                            "float8_e8m0fnu",
                                            "uint2",
                                            "int2"};
  for (std::size_t number = 0; number < names.size(); ++number) {
    EXPECT_EQ(to_string(static_cast<DataType>(number)), names[number]);
  }
  EXPECT_EQ(kAllTypes.members().size(), names.size() - 1);
}

TEST(WideTypePrinting, ShowsEveryDigitAndKeepsTextOnOneLine) {
  EXPECT_EQ(to_string(Tensor::from({0.1 + 0.2, 1e300}, {2})),
            "float64[2] [0.30000000000000004, 1e+300]");
  EXPECT_EQ(to_string(Tensor::from({Complex(1, 2), Complex(0, -0.5)}, {2})),
            "complex128[2] [1.0+2.0j, 0.0-0.5j]");
  EXPECT_EQ(to_string(Tensor::from({"a\"\n"s, ""s}, {2})), R"(string[2] ["a\"\n", ""])");
}

TEST(ComplexNumbers, HaveNoOrder) {
  const Tensor z = Tensor::from({Complex(1, 2)}, {1});
  const auto has_no_order = Fails(ErrorCode::InvalidType, "complex numbers have no order");
  EXPECT_THAT([&] { less(z, z); }, has_no_order);
  EXPECT_THAT([&] { maximum(z, 0); }, has_no_order);
  EXPECT_THAT([&] { min(z); }, has_no_order);
  EXPECT_THAT([&] { argmax(z); }, has_no_order);
}

TEST(Strings, AreNotBytesOrNumbers) {
  const Tensor text = Tensor::from({"1"s}, {1});
  EXPECT_THAT([&] { text.bytes(); }, Rejects("no raw bytes"));
  EXPECT_THAT([&] { Tensor::from_bytes({}, {DataType::String, {0}}); }, Rejects("raw bytes"));
  EXPECT_THAT([&] { equal(text, 1); }, Fails(ErrorCode::InvalidType, "beside a tensor of strings"));
  EXPECT_THAT([&] { cast(text, DataType::Complex64); }, Fails(ErrorCode::InvalidType, "no cast"));
}

TEST(Strings, TheFirstThatIsNoNumberIsNamedOnAnyNumberOfThreads) {
  std::vector<std::string> texts(200000, "1");
  texts[70000] = "one";
  std::fill(texts.begin() + 80000, texts.end(), "two");
  const Tensor text = Tensor::from(texts, {200000});
  for (const int threads : {1, 4}) {
    const Device cpu = Device::open("cpu", {.threads = threads});
    EXPECT_THAT([&] { cast(text.to(cpu), DataType::Float); }, Rejects("\"one\""));
  }
  const auto parse = [](const Tensor& x) { return cast(x, DataType::Float); };
  const Session session(Graph::capture(parse, {text.info()}));
  EXPECT_THAT([&] { session.run({text}); }, Rejects("node \"#0\" (cast)"));
}

TEST_P(WideTypes, StringsStayOnTheCpuAndJoinAnyDevice) {
  const std::string tall(100, 'x');
  const Tensor text = Tensor::from({"1.5"s, tall}, {2}).to(device());
  EXPECT_EQ(text.device(), Device());
  const Tensor condition = Tensor::from({false, true}, {2}).to(device());
  const auto pick = [&](const Tensor& c) {
    return where(c, text, slice(text, 0, -1, INT64_MIN, -1));
  };
  EXPECT_THAT(pick(condition).to_vector<std::string>(), ElementsAre(tall, tall));

  const Session session(Graph::capture(pick, {condition.info()}),
                        {.device = GetParam().name, .limits = GetParam().limits});
  EXPECT_THAT(session.run({condition})[0].to_vector<std::string>(), ElementsAre(tall, tall));
  const Tensor none = counting({0}).to(device());
  EXPECT_EQ(cast(none, DataType::String).to_vector<std::string>().size(), 0U);
}

TEST_P(GpuWideTypes, ADirectCallFallsBackAtFullPrecisionAndSaysWhy) {
  const Tensor x = Tensor::from({1.0, 2.0}, {2}).to(device());
  const std::int64_t before = fallback_of(device(), "add").calls;
  const Tensor y = x + 0x1p-50;
  EXPECT_EQ(y.device(), device());
  EXPECT_THAT(y.to_vector<double>(), ElementsAre(1 + 0x1p-50, 2 + 0x1p-50));
  compute_into(Binary{BinaryOp::Add}, {x, x}, slice(x, 0, -1, INT64_MIN, -1));
  EXPECT_THAT(x.to_vector<double>(), ElementsAre(4, 2));
  EXPECT_EQ(fallback_of(device(), "add").calls, before + 2);
  EXPECT_THAT(fallback_of(device(), "add").reason, HasSubstr("float64"));
}

TEST_P(GpuWideTypes, AKernelOrAStrictSessionNeverFallsBack) {
  const Tensor x = Tensor::from({1.0}, {1}).to(device());
  const auto refusal = Fails(ErrorCode::Unsupported, "float64");
  Tensor output;
  EXPECT_THAT([&] { configure(Unary{}, {x}, output); }, refusal);
  EXPECT_EQ(validate_on(device(), Unary{}, {x.info()}).code(), ErrorCode::Unsupported);
  const Session session(Graph::capture([](const Tensor& t) { return exp(t); }, {x.info()}),
                        strict_options());
  EXPECT_THAT([&] { session.run({x}); }, refusal);
}

}  // namespace
}  // namespace tercet::testing
