// Reports as files, and beside a baseline.
#include "conformance/suite/report.hpp"

#include <gmock/gmock.h>

#include "support/errors.hpp"

namespace tercet::conformance {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

// As version 1 was written. Every later release must read it.
constexpr std::string_view kVersion1 = R"({
 "format": "tercet-conformance", "version": 1, "library": "0.1.0", "level": "quick", "seed": 7,
 "devices": [{
  "name": "opencl:0", "api": "opencl", "hardware": "Mali-G52", "driver": "r32", "limits": "",
  "threads": 1, "is_software": false, "flushes_subnormals": true, "worst_ulps": {"exp": 1.5},
  "cases": [
   {"name": "exp/float32/a", "operator": "exp", "type": "float32", "outcome": "passed",
    "worst_ulps": 1.5, "allowed_ulps": 4},
   {"name": "neg/int8/b", "operator": "neg", "type": "int8", "outcome": "failed", "detail": "x"},
   {"name": "exp/float64/c", "operator": "exp", "type": "float64", "outcome": "unsupported"},
   {"name": "sum/int8/d", "operator": "sum", "type": "int8", "outcome": "fell_back"}]}]})";

TEST(Reports, Version1IsReadWhole) {
  const Report first = report_from_json(kVersion1);
  for (const Report& report : {first, report_from_json(to_json(first))}) {
    EXPECT_EQ(std::tie(report.library, report.level, report.seed),
              std::tuple("0.1.0", "quick", 7U));
    const DeviceReport& only = report.devices.at(0);
    const DeviceInfo& device = only.device;
    EXPECT_EQ(std::tie(device.name, device.kind, device.hardware, device.driver,
                       device.flushes_subnormals),
              std::tuple("opencl:0", DeviceKind::OpenCl, "Mali-G52", "r32", true));
    EXPECT_EQ(only.tally(), "1 passed, 1 failed, 1 unsupported, 1 fell back");
    EXPECT_EQ(only.cases[0],
              (CaseResult{"exp/float32/a", "exp", "float32", Standing::Passed, "", 1.5, 4}));
    EXPECT_EQ(only.cases[1].detail, "x");
  }
  EXPECT_EQ(report_from_json("\xEF\xBB\xBF" + std::string(kVersion1) + "\r\n").seed, 7);
}

TEST(Reports, AFileThatIsNoneSaysWhy) {
  const std::vector<std::pair<std::string, std::string>> files{
      {"", "not a valid report"},
      {"[1]", "not a conformance report"},
      {R"({"format": "tercet-conformance", "version": 2})", "format version 2"},
      {R"({"format": "tercet-conformance", "version": 1})", "'library' not found"},
      {std::string(kVersion1.substr(0, 300)), "not a valid report"},
      {std::string(1'000'000, '['), "nested deeper"},
      {std::string("\xFF\xFE{\0", 4), "UTF-16"}};
  for (const auto& file : files)
    EXPECT_THAT([&] { report_from_json(file.first); },
                testing::Fails(ErrorCode::InvalidFile, file.second));
}

TEST(Reports, ABaselineShowsWhatChanged) {
  const Report before = report_from_json(kVersion1);
  EXPECT_THAT(changes_since(before, before), ::testing::IsEmpty());
  Report now = before;
  DeviceReport& gpu = now.devices[0];
  gpu.device.name = "opencl:1";
  gpu.device.driver = "r38";
  gpu.cases[0].worst_ulps = 3;
  gpu.cases[1].standing = Standing::Passed;
  gpu.cases.pop_back();
  EXPECT_THAT(
      changes_since(before, now),
      ElementsAre(R"(opencl:1: the driver was "r32", and is "r38")",
                  "opencl:1: neg/int8/b: failed -> passed", "opencl:1: exp: 1.50 ULP -> 3.00 ULP",
                  "opencl:1: 1 cases ran only then, and 0 only now"));
  now.devices.clear();
  EXPECT_THAT(changes_since(before, now), ElementsAre(::testing::HasSubstr("but not in this run")));
}

TEST(Reports, NamesStayText) {
  const std::string hostile = "<script>\"'&\x01\xFF";
  DeviceReport device{{hostile, DeviceKind::Vulkan, hostile, hostile, hostile},
                      {{hostile, hostile, hostile, Standing::Failed, hostile},
                       {hostile, hostile, "float32", Standing::Passed, "", 1, 4}}};
  const Report report{hostile, hostile, 0, {device}};
  for (const std::string& text : {to_html(report), to_junit(report)}) {
    EXPECT_THAT(text, HasSubstr("&#60;script&#62;&#34;&#39;&#38;\\x01\\xff"));
    EXPECT_THAT(text, Not(HasSubstr("<script")));
    EXPECT_EQ(text.find_first_of("\x01\xFF"), std::string::npos);
  }
  EXPECT_THAT(report_from_json(to_json(report)).library, HasSubstr("<script>"));
}

}  // namespace
}  // namespace tercet::conformance
