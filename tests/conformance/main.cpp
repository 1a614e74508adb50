#include <fnmatch.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>

#include "core/fail.hpp"
#include "harness.hpp"

namespace tercet::conformance {
namespace {

Options parsed_options;

bool is_selected(const Case& candidate) {
  return fnmatch(options().case_glob.c_str(), candidate.name.c_str(), 0) == 0;
}

std::string repeat_command(const Case& failed) {
  const ::testing::TestInfo& test = *::testing::UnitTest::GetInstance()->current_test_info();
  return fmt::format("{} --gtest_filter={}.{} --case={}{}", options().command,
                     test.test_suite_name(), test.name(), failed.name,
                     options().without_neon ? " --without-neon" : "");
}

void parse_options(const std::vector<std::string>& arguments) {
  parsed_options.command = TERCET_EMULATOR + arguments[0];
  parsed_options.neon_outputs = TERCET_NEON_OUTPUTS;

  constexpr std::string_view kCaseFlag = "--case=";
  for (const std::string& argument : std::span(arguments).subspan(1)) {
    if (argument.starts_with(kCaseFlag)) {
      parsed_options.case_glob = argument.substr(kCaseFlag.size());
    } else if (argument == "--without-neon") {
      parsed_options.without_neon = true;
    } else if (argument != "--help") {
      reject("got {}, but expected --case=GLOB, --without-neon or a GoogleTest flag",
             quote(argument));
    }
  }
  if (std::none_of(all_cases().begin(), all_cases().end(), is_selected)) {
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

void for_each_case(std::string_view operator_name, const std::function<void(const Case&)>& check) {
  for (const Case& each : all_cases()) {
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
