// What the commands that run a model share.
#pragma once

#include <vector>

#include "cli/commands.hpp"

namespace tercet::cli {

/// Those of the graph's inputs that the options give.
std::vector<NamedTensor> load_inputs(const RunOptions& options, const Graph& graph);

/// Those that --input names.
std::vector<std::filesystem::path> input_files(const RunOptions& options, const Graph& graph);

/// Says on standard error what did not run as it was asked to.
void print_warnings(const Session& session, const SessionOptions& common);

}  // namespace tercet::cli
