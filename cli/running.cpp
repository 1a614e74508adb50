#include "cli/running.hpp"

#include <filesystem>

#include "core/base/fail.hpp"
#include "files/tensor_files.hpp"

namespace tercet::cli {
namespace {

// NAME=FILE, or FILE alone for a model with one input. Either part may hold an equals sign.
std::pair<std::string, std::filesystem::path> name_and_file(const std::string& argument,
                                                            const Graph& graph) {
  const std::vector<ValueInfo>& declared = graph.inputs();
  for (const auto* list : {&declared, &graph.overridable_weights()}) {
    for (const ValueInfo& input : *list) {
      if (!argument.starts_with(input.name + "=")) continue;
      return {input.name, argument.substr(input.name.size() + 1)};
    }
  }
  const bool is_a_file =
      argument.find('=') == std::string::npos || std::filesystem::exists(argument);
  if (declared.size() == 1 && is_a_file) return {declared[0].name, argument};
  std::string names;
  for (const ValueInfo& input : declared) names += " " + quote(input.name);
  reject("--input {} must be NAME=FILE, with one of the model's inputs:{}", quote(argument), names);
}

}  // namespace

std::vector<std::filesystem::path> input_files(const RunOptions& options, const Graph& graph) {
  std::vector<std::filesystem::path> files;
  files.reserve(options.inputs.size());
  for (const std::string& argument : options.inputs)
    files.push_back(name_and_file(argument, graph).second);
  return files;
}

std::vector<NamedTensor> load_inputs(const RunOptions& options, const Graph& graph) {
  std::vector<NamedTensor> inputs;
  inputs.reserve(options.inputs.size());
  for (const std::string& argument : options.inputs) {
    const auto [name, file] = name_and_file(argument, graph);
    const auto declared = std::ranges::find(graph.inputs(), name, &ValueInfo::name);
    inputs.push_back(
        {name, load_named_tensor(file, declared == graph.inputs().end() ? ValueInfo() : *declared)
                   .tensor});
  }
  if (!options.data_folder.empty()) conformance::add_data_set(options.data_folder, graph, inputs);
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
  const DeviceInfo& device = session.device().info();
  if (common.device == "auto" ? device.kind == DeviceKind::Cpu : device.kind == DeviceKind::OpenCl)
    print_driver_advice();
  const DeviceCounters counters = session.device().counters();
  if (common.tuning_file.empty() || counters.kernels_tuned + counters.tuning_hits > 0) return;
  if (device.kind == DeviceKind::Cpu) {
    fmt::print(stderr, "tercet: --tuning had no effect on the CPU; name a GPU with --device\n");
  } else {
    fmt::print(stderr, "tercet: {} has none of this model's kernels for {}\n",
               quote(common.tuning_file), describe(device));
  }
}

}  // namespace tercet::cli
