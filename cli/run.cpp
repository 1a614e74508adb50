#include <algorithm>
#include <filesystem>

#include "cli/commands.hpp"
#include "cli/output_folder.hpp"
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

}  // namespace

Exit run_model(const SessionOptions& common, const RunOptions& options) {
  const Graph graph = load_onnx(options.model);
  const Session session(graph, common);
  std::vector<Tensor> outputs = session.run(load_inputs(options, graph));
  for (Tensor& output : outputs) output = output.to(Device());
  for (const std::string& warning : session.warnings()) fmt::print(stderr, "tercet: {}\n", warning);
  for (const NodeFinding& fallback : session.fallbacks()) {
    fmt::print(stderr, "tercet: node {} ({}) ran on the CPU: {}\n", quote(fallback.node),
               fallback.op, fallback.reason);
  }

  std::vector<std::filesystem::path> paths;
  if (!options.output_folder.empty())
    paths = write_outputs(outputs, options.output_folder, options.output_format);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    fmt::print("{}: {}\n", quote(graph.outputs()[i].name),
               paths.empty()
                   ? to_string(outputs[i])
                   : fmt::format("{} -> {}", outputs[i].info(), escape(paths[i].string())));
  }
  if (!common.limits.empty() && session.device().info().limits.empty()) {
    fmt::print(stderr, "tercet: --limits had no effect on the CPU; name a GPU with --device\n");
  }
  return Exit::Fine;
}

}  // namespace tercet::cli
