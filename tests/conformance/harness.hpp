// What the conformance tests share: the command line's options, and the loop over cases.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/case.hpp"

namespace tercet::conformance {

struct Options {
  std::string command;  ///< What starts this program.
  std::filesystem::path neon_outputs;
  std::string case_glob = "*";  ///< --case=GLOB
  bool without_neon = false;    ///< --without-neon
};

const Options& options();

/// The name of each operator that has cases, in the order of the case list.
std::vector<std::string> operator_names();

/// Calls `check` on each case of an operator that --case selects. A failure in it, or an Error,
/// shows the command that repeats that case alone.
void for_each_case(std::string_view operator_name, const std::function<void(const Case&)>& check);

}  // namespace tercet::conformance
