#include <filesystem>

#include "cli/output_folder.hpp"
#include "cli/running.hpp"
#include "core/base/fail.hpp"
#include "core/tensor/container.hpp"

namespace tercet::cli {

Exit run_model(const SessionOptions& common, const RunOptions& options) {
  const Graph graph = load_onnx(options.model);
  const Session session(graph, common);
  std::vector<Tensor> outputs = session.run(load_inputs(options, graph));
  for (Tensor& output : outputs) output = output.to(Device());

  std::vector<std::filesystem::path> paths;
  if (!options.output_folder.empty())
    paths = write_outputs(outputs, graph, options.output_folder, options.output_format,
                          input_files(options, graph));
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    fmt::print("{}: {}\n", quote(graph.outputs()[i].name),
               paths.empty()
                   ? to_string(outputs[i])
                   : fmt::format("{} -> {}", kind_of(outputs[i]), escape(paths[i].string())));
  }
  print_warnings(session, common);
  return Exit::Fine;
}

}  // namespace tercet::cli
