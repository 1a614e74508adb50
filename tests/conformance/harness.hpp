// What the conformance tests share: the command line's options, and the loop over cases.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/case.hpp"
#include "support/every_device.hpp"

namespace tercet::conformance {

struct Options {
  std::string command;  ///< What starts this program.
  std::filesystem::path support_page;
  std::string case_glob = "*";  ///< --case=GLOB
  std::string device_glob =
      "*";  ///< --device=GLOB, such as avx2 or vulkan_mali_g52. NEON always runs.
  bool rewrites_support_page = false;  ///< --rewrite-support-page
};

const Options& options();

/// The name of each operator that has cases, in the order of the case list.
std::vector<std::string> operator_names();

/// What a kernel is chosen by: the operator and the types that go in and come out.
std::string signature(const Operator& op, DataType type);

/// The inputs of a case, with `type` in place of the type of its operands.
std::vector<TensorInfo> inputs_as(const Case& model, DataType type);

/// Whether the agreement test runs a case on a device.
bool is_run_on(const testing::TestDevice& device, const Case& candidate);

/// Calls `check` on each case of an operator that --case selects. A failure in it, or an Error,
/// shows the command that repeats that case alone.
void for_each_case(const std::vector<Case>& cases, std::string_view operator_name,
                   const std::function<void(const Case&)>& check);

}  // namespace tercet::conformance
