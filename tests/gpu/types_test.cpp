// Every operator on every fixed-size type: which a GPU refuses, and what the programs for the rest
// ask of it.
#include <gmock/gmock.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "core/tensor/types.hpp"
#include "harness.hpp"
#include "recording_driver.hpp"
#include "shaders/dialect/shader_source.hpp"
#include "shaders/gpu_backend.hpp"
#include "support/errors.hpp"
#if TERCET_VULKAN
#include "vulkan/glsl_compiler.hpp"
#endif

namespace tercet::testing {
namespace {

using enum DataType;
using Specs = std::vector<KernelSpec>;

View row(DataType type) { return dense(type, {100}); }

void add_element_ops(DataType type, Specs& specs) {
  for (const ElementOpRow& op : element_ops()) {
    if (!op.types.contains(type)) continue;
    Expression e;
    const int x = e.input(0, type);
    e.finish(op.arity() == 1 ? e.unary(op.op, x) : e.binary(op.op, x, e.input(1, type)));
    specs.push_back({MapPrimitive{e}, {row(type), row(type)}, row(e.result_type())});
  }
}

void add_reductions(DataType type, Specs& specs) {
  using enum Reduction;
  for (const View& x : {dense(type, {1'000'000}), strided(type, {100, 1000}, {1, 100})}) {
    const auto add = [&](TypeSet types, Reduction reduction, DataType result) {
      if (types.contains(type)) specs.push_back(reduce_spec({reduction}, x, result));
    };
    add(kNumbers, Sum, type);
    add(kNumbers, Product, type);
    add(kFloats | kComplex, Mean, type);
    add(kOrdered, Min, type);
    add(kOrdered, Max, type);
    add(kReals, ArgMin, Int32);
    add(kReals, ArgMax, Int64);
  }
}

void add_products(DataType type, Specs& specs) {
  for (const std::int64_t n : {7, 16}) {  // With scalar loads, and with vectors.
    const View matrix = dense(type, {n, n});
    const View image = dense(type, {1, n, 1, n, n});
    const View weights = dense(type, {n, n, 1, 1, 1});
    if (kReals.contains(type)) specs.push_back({MatMulPrimitive{}, {matrix, matrix}, matrix});
    if (kFloats.contains(type)) specs.push_back({ConvolutionPrimitive{}, {image, weights}, image});
  }
}

Specs arithmetic_on(DataType type) {
  Specs specs;
  add_element_ops(type, specs);
  add_reductions(type, specs);
  add_products(type, specs);
  for (const DataType other : kVectorTypes.members()) {
    if (other == type) continue;
    specs.push_back(cast_spec(row(type), row(other)));
    specs.push_back(cast_spec(row(other), row(type)));
  }
  return specs;
}

Specs moves_of(DataType type) {
  Expression fill;
  fill.finish(fill.constant(type, 0));
  return {{MapPrimitive{fill}, {}, row(type)},
          cast_spec(row(type), row(type)),
          select_spec(row(Bool), row(type), row(type), row(type))};
}

std::vector<GpuProgramSource> programs_for_every_type(DeviceKind kind) {
  Recording recording;
  const BackendPtr backend = make_gpu_backend(std::make_unique<RecordingDriver>(recording, kind));
  for (const DataType type : kFixedSize.members()) {
    for (const KernelSpec& spec : moves_of(type)) backend->prepare(spec);
  }
  for (const DataType type : kVectorTypes.members()) {
    for (const KernelSpec& spec : arithmetic_on(type)) backend->prepare(spec);
  }
  EXPECT_GT(recording.programs.size(), 300U);
  return recording.programs;
}

void expect_refused(const Specs& specs, const std::string& reason) {
  Recording recording;
  const BackendPtr backend = make_gpu_backend(std::make_unique<RecordingDriver>(recording));
  for (const KernelSpec& spec : specs) {
    const Status status = backend->supports(spec);
    EXPECT_EQ(status.code(), ErrorCode::Unsupported) << describe(spec);
    EXPECT_EQ(status.message(), reason) << describe(spec);
    EXPECT_THAT([&] { backend->prepare(spec); }, Fails(ErrorCode::Unsupported, reason));
  }
  EXPECT_TRUE(recording.programs.empty());
}

TEST(GpuTypes, ArithmeticOnFloat64IsRefused) {
  expect_refused(arithmetic_on(Double), "Mali GPUs have no float64");
}

TEST(GpuTypes, ComplexArithmeticIsRefused) {
  expect_refused(arithmetic_on(Complex64), "complex arithmetic runs on the CPU");
  expect_refused(arithmetic_on(Complex128), "complex arithmetic runs on the CPU");
}

TEST(GpuTypes, Float64InsideAChainIsRefused) {
  Expression e;
  e.finish(e.cast(e.unary(ElementOp::Sqrt, e.cast(e.input(0, Float), Double)), Float));
  expect_refused({{MapPrimitive{e}, {row(Float)}, row(Float)}}, "Mali GPUs have no float64");
}

// The names and numbers of `text`, outside its comments.
std::set<std::string_view> tokens_of(std::string_view text) {
  const auto is_inside = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.';
  };
  std::set<std::string_view> tokens;
  while (!text.empty()) {
    std::size_t length = std::find_if_not(text.begin(), text.end(), is_inside) - text.begin();
    if (length > 0) tokens.insert(text.substr(0, length));
    if (text.starts_with("//")) length = text.find('\n');
    text.remove_prefix(std::clamp<std::size_t>(length, 1, text.size()));
  }
  return tokens;
}

// Such as ulong2, double, or the float64 literal 0.5.
bool has_64_bits(std::string_view token) {
  const auto is_one = [&](std::string_view name) {
    return token.starts_with(name) &&
           token.find_first_not_of("0123456789", name.size()) == token.npos;
  };
  if (std::isdigit(token[0]) == 0) return is_one("double") || is_one("long") || is_one("ulong");
  const bool is_fraction = token.find('.') != token.npos && !token.ends_with('e');  // Not 1.0e-3f.
  return is_fraction ? !token.ends_with('f') : token.find_first_of("lL") != token.npos;
}

// The prelude, which takes each buffer's offset as a ulong, is left out.
TEST(GpuTypes, NoOpenClKernelHasA64BitTypeOrLiteral) {
  ASSERT_THAT(tokens_of("ulong2 x; double y = 0.5 + 1ul;  // z"),
              ::testing::Contains(::testing::Truly(has_64_bits)).Times(4));
  const std::string_view prelude = shaders::shader_file("dialect/opencl.shader");
  for (const GpuProgramSource& program : programs_for_every_type(DeviceKind::OpenCl)) {
    const std::string_view kernel =
        std::string_view(program.text).substr(program.text.find(prelude) + prelude.size());
    for (const std::string_view token : tokens_of(kernel)) {
      ASSERT_FALSE(has_64_bits(token)) << program.name << " has " << token;
    }
  }
}

#if TERCET_VULKAN
constexpr std::uint32_t kShaderCapability = 1;
constexpr std::uint32_t kFloat64Capability = 10;

// SPIR-V lists them straight after its header, in instructions of two words.
std::vector<std::uint32_t> capabilities_of(const std::string& glsl) {
  constexpr std::size_t kHeaderWords = 5;
  constexpr std::uint32_t kOpCapability = 2U << 16 | 17U;
  const std::vector<std::uint32_t> spirv = vulkan::compile_glsl(glsl, {}).spirv;
  std::vector<std::uint32_t> capabilities;
  for (std::size_t at = kHeaderWords; at < spirv.size() && spirv[at] == kOpCapability; at += 2) {
    capabilities.push_back(spirv[at + 1]);
  }
  return capabilities;
}

// So none needs Int64, Float64, Int16, Int8, Float16, or 8-bit or 16-bit storage.
TEST(GpuTypes, NoVulkanProgramDeclaresAnOptionalCapability) {
  ASSERT_THAT(capabilities_of("#version 450\nshared double x; void main() { x += x; }"),
              ::testing::Contains(kFloat64Capability));
  for (const GpuProgramSource& program : programs_for_every_type(DeviceKind::Vulkan)) {
    ASSERT_THAT(capabilities_of(program.text), ::testing::ElementsAre(kShaderCapability))
        << program.name;
  }
}
#endif

}  // namespace
}  // namespace tercet::testing
