#include "cli/running.hpp"

#include <algorithm>
#include <filesystem>

#include "core/fail.hpp"

namespace tercet::cli {
namespace {

// NAME=FILE, or FILE alone for a model with one input. Either part may hold an equals sign.
NamedTensor load_argument(const std::string& argument, const std::vector<ValueInfo>& declared) {
  for (const ValueInfo& input : declared) {
    if (!argument.starts_with(input.name + "=")) continue;
    return {input.name, load_tensor(argument.substr(input.name.size() + 1))};
  }
  const bool is_a_file =
      argument.find('=') == std::string::npos || std::filesystem::exists(argument);
  if (declared.size() == 1 && is_a_file) return {declared[0].name, load_tensor(argument)};
  std::string names;
  for (const ValueInfo& input : declared) names += " " + quote(input.name);
  reject("--input {} must be NAME=FILE, with one of the model's inputs:{}", quote(argument), names);
}

}  // namespace

std::vector<NamedTensor> load_inputs(const RunOptions& options, const Graph& graph) {
  const std::vector<ValueInfo>& declared = graph.inputs();
  std::vector<NamedTensor> inputs;
  inputs.reserve(declared.size());
  for (const std::string& argument : options.inputs)
    inputs.push_back(load_argument(argument, declared));
  if (options.data_folder.empty()) return inputs;

  for (std::size_t i = 0; i < declared.size(); ++i) {
    const std::string& name = declared[i].name;
    if (std::any_of(inputs.begin(), inputs.end(),
                    [&](const auto& given) { return given.name == name; }))
      continue;
    const auto file = std::filesystem::path(options.data_folder) / fmt::format("input_{}.pb", i);
    inputs.push_back({name, load_tensor(file)});
  }
  return inputs;
}

void print_warnings(const Session& session, const SessionOptions& common) {
  for (const std::string& warning : session.warnings()) fmt::print(stderr, "tercet: {}\n", warning);
  for (const NodeFinding& fallback : session.fallbacks()) {
    fmt::print(stderr, "tercet: node {} ({}) ran on the CPU: {}\n", quote(fallback.node),
               fallback.op, fallback.reason);
  }
  if (!common.limits.empty() && session.device().info().limits.empty()) {
    fmt::print(stderr, "tercet: --limits had no effect on the CPU; name a GPU with --device\n");
  }
  const DeviceCounters counters = session.device().counters();
  if (common.tuning_file.empty() || counters.kernels_tuned + counters.tuning_hits > 0) return;
  if (session.device().info().kind == DeviceKind::Cpu) {
    fmt::print(stderr, "tercet: --tuning had no effect on the CPU; name a GPU with --device\n");
  } else {
    fmt::print(stderr, "tercet: {} has none of this model's kernels for {}\n",
               quote(common.tuning_file), describe(session.device().info()));
  }
}

}  // namespace tercet::cli
