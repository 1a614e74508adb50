#include <fnmatch.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>

#include "core/base/fail.hpp"
#include "harness.hpp"

namespace tercet::conformance {
namespace {

Options parsed_options;

bool is_selected(const Case& candidate) {
  return fnmatch(options().case_glob.c_str(), candidate.name.c_str(), 0) == 0;
}

std::string repeat_command(const Case& failed) {
  const ::testing::TestInfo& test = *::testing::UnitTest::GetInstance()->current_test_info();
  return fmt::format("{} --gtest_filter={}.{} --case={}", options().command, test.test_suite_name(),
                     test.name(), failed.name);
}

void parse_options(const std::vector<std::string>& arguments) {
  parsed_options.command = TERCET_EMULATOR + arguments[0];
  parsed_options.support_page = TERCET_ROOT "/docs/support.md";

  constexpr std::string_view kCaseFlag = "--case=";
  constexpr std::string_view kDeviceFlag = "--device=";
  for (const std::string& argument : std::span(arguments).subspan(1)) {
    if (argument.starts_with(kCaseFlag)) {
      parsed_options.case_glob = argument.substr(kCaseFlag.size());
    } else if (argument.starts_with(kDeviceFlag)) {
      parsed_options.device_glob = argument.substr(kDeviceFlag.size());
    } else if (argument == "--rewrite-support-page") {
      parsed_options.rewrites_support_page = true;
    } else if (argument != "--help") {
      reject(
          "got {}, but expected --case=GLOB, --device=GLOB, --rewrite-support-page or a GoogleTest "
          "flag",
          quote(argument));
    }
  }
  if (std::ranges::none_of(suite_cases(), is_selected)) {
    reject("no case matches {}", quote(options().case_glob));
  }
}

}  // namespace

const Options& options() { return parsed_options; }

std::vector<std::string> operator_names() {
  std::vector<std::string> names;
  for (const Case& each : all_cases()) {
    const std::string_view name = name_of(each.op);
    if (std::find(names.begin(), names.end(), name) == names.end()) names.emplace_back(name);
  }
  return names;
}

std::string signature(const Operator& op, DataType type) {
  const auto* cast = std::get_if<Cast>(&op);
  return fmt::format("{} of {}{}", name_of(op), type,
                     cast != nullptr ? fmt::format(" to {}", cast->to) : "");
}

std::vector<TensorInfo> inputs_as(const Case& model, DataType type) {
  std::vector<TensorInfo> inputs = model.input_infos();
  for (TensorInfo& input : inputs) input.type = input.type == model.type() ? type : input.type;
  return inputs;
}

// Vulkan runs every case that it accepts under a Mali's limits. Without them its kernels have the
// same text, so a sample is enough. PoCL takes a third of a second to compile a kernel, so it gets
// a sample too; tests/checkers runs more of OpenCL's programs, on Oclgrind.
bool is_run_on(const testing::TestDevice& device, const Case& candidate) {
  // What it refuses runs on the CPU, so a sample is enough.
  if (!validate_on(device.open(), candidate.op, candidate.input_infos())) {
    return Random(candidate.name).one_in(8);
  }
  if (testing::is_full_run()) return true;
  Random sample(candidate.name.substr(0, candidate.name.rfind('/')));  // By operator and type.
  const bool is_float32 = candidate.type() == DataType::Float;
  if (device.limits.empty()) return sample.one_in(is_float32 ? 12 : 96);
  return device.name == "vulkan" || sample.one_in(is_float32 ? 3 : 24);
}

void for_each_case(const std::vector<Case>& cases, std::string_view operator_name,
                   const std::function<void(const Case&)>& check) {
  for (const Case& each : cases) {
    if (name_of(each.op) != operator_name || !is_selected(each)) continue;
    SCOPED_TRACE(repeat_command(each));
    try {
      check(each);
    } catch (const Error& error) {
      ADD_FAILURE() << error.what();
    }
  }
}

}  // namespace tercet::conformance

int main(int argc, char** argv) {
  try {
    ::testing::InitGoogleTest(&argc, argv);
    tercet::conformance::parse_options({argv, argv + argc});
    return RUN_ALL_TESTS();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
