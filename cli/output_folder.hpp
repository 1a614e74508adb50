// Writing a run's outputs: all of them, or none.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "tercet/graph.hpp"

namespace tercet::cli {

/// Writes `folder`/output_N.`extension`, creating the folder if need be, and returns the paths.
/// After a failure the folder is as it was. After success, it removes what earlier runs left that
/// could pass for an output of this one, unless it is among `inputs`, and says so on standard
/// error.
std::vector<std::filesystem::path> write_outputs(const std::vector<Tensor>& outputs,
                                                 const Graph& graph,
                                                 const std::filesystem::path& folder,
                                                 std::string_view extension,
                                                 const std::vector<std::filesystem::path>& inputs);

/// Called before the work, so that a slip of the hand does not waste a long run.
void expect_writable(const std::filesystem::path& file);

}  // namespace tercet::cli
