// ONNX's own back-end tests.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <regex>

#include "conformance/onnx_cases.hpp"
#include "core/tensor/types.hpp"
#include "support/every_device.hpp"

namespace tercet::testing {
namespace {

using conformance::OnnxCase;
using conformance::OnnxResult;
using Outcome = OnnxResult::Outcome;

TERCET_DEVICE_SUITE(OnnxData, cpu_and_one_gpu());

bool is_core_case(const OnnxCase& each) {
  static const std::regex core(
      "node/test_((exp|log|sqrt|reciprocal|abs|neg|a?(sin|cos)h?|a?tan|atanh|ceil|floor|erf|sign|"
      "round|isnan|where)(_example|_long_example)?|(not|isinf|argmin|argmax)(_.*)?)");
  return std::regex_match(each.name, core);
}

// docs/onnx.md gives the reason.
bool is_departure(const OnnxCase& each) {
  return each.name.starts_with("node/test_bernoulli") ||
         each.name == "node/test_maxunpool_export_with_output_shape" ||
         each.name == "node/test_resize_downsample_scales_cubic_align_corners" ||
         each.name == "node/test_resize_downsample_scales_linear_align_corners";
}

bool has_cpu_only_types(const OnnxCase& each) {
  try {
    const Graph graph = load_onnx(each.folder / "model.onnx");
    const auto is_wide = [](const ValueInfo& value) { return !kVectorTypes.contains(value.type); };
    return std::any_of(graph.inputs().begin(), graph.inputs().end(), is_wide) ||
           std::any_of(graph.outputs().begin(), graph.outputs().end(), is_wide);
  } catch (const Error&) {
    return false;
  }
}

TEST_P(OnnxData, TheCoreCasesPassAndNoOtherIsWrong) {
  const Device held = device();
  int core_cases = 0;
  for (const OnnxCase& each : conformance::find_onnx_cases(TERCET_ONNX_TEST_DATA)) {
    // These hold bfloat16 as uint16, and expect it to be truncated, as ONNX no longer does.
    if (each.name.find("BFLOAT16") != std::string::npos) continue;
    // Each case is a shader to compile, and tests/python samples the others on the GPUs.
    const bool is_cast = each.name.starts_with("node/test_cast");
    if (held.info().kind != DeviceKind::Cpu && !is_core_case(each) && !is_cast) continue;
    const OnnxResult result = run_onnx_case(each, strict_options());
    if (has_cpu_only_types(each)) {
      // These may fall back, and the casts among them must run.
      if (result.outcome == Outcome::FellBack ||
          (!is_cast && result.outcome == Outcome::Unsupported))
        continue;
    } else if (is_core_case(each)) {
      ++core_cases;
      EXPECT_EQ(result.dispatches > 0, held.info().kind != DeviceKind::Cpu) << each.name;
    } else if (result.outcome == Outcome::Unsupported) {
      continue;
    }
    EXPECT_EQ(result.outcome, is_departure(each) ? Outcome::Failed : Outcome::Passed)
        << result.detail << "\nRepeat: tercet conform --strict --device " << GetParam().name
        << (GetParam().limits.empty() ? "" : " --limits " + GetParam().limits) << " --onnx "
        << each.folder;
  }
  EXPECT_EQ(core_cases, 81);
}

TEST(OnnxComparison, NoticesEachKindOfDifference) {
  const auto differs = [](float got, float expected) {
    return !conformance::describe_difference(Tensor::from({got}, {}), Tensor::from({expected}, {}),
                                             {})
                .empty();
  };
  EXPECT_FALSE(differs(1.0009F, 1));
  EXPECT_FALSE(differs(NAN, NAN));
  EXPECT_FALSE(differs(INFINITY, INFINITY));
  EXPECT_TRUE(differs(1.0011F, 1));
  EXPECT_TRUE(differs(NAN, 1));
  EXPECT_TRUE(differs(1, NAN));
  EXPECT_TRUE(differs(3e38F, INFINITY));
  EXPECT_TRUE(differs(0.0F, -0.0F));

  const Tensor large = Tensor::from<std::int64_t>({1LL << 60}, {1});
  EXPECT_NE(conformance::describe_difference(large + 1, large, {}), "");
  EXPECT_NE(conformance::describe_difference(squeeze(large), large, {}), "");
}

}  // namespace
}  // namespace tercet::testing
