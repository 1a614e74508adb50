#include <algorithm>

#include "cli/commands.hpp"
#include "core/fail.hpp"

namespace tercet::cli {
namespace {

using Kind = NodeFinding::Kind;

// Returns whether the model can run on the device.
bool report(const Graph& graph, const Device& device, bool strict) {
  const std::vector<NodeFinding> findings = check(graph, device);
  const auto count = [&](Kind kind) {
    return std::count_if(findings.begin(), findings.end(),
                         [kind](const NodeFinding& finding) { return finding.kind == kind; });
  };
  if (findings.empty()) {
    fmt::print("{}: all {} nodes run\n", device.info().name, graph.node_count());
    return true;
  }
  fmt::print(
      "{}: of {} nodes, {} cannot run, {} fall back to the CPU, and {} could not be checked\n",
      device.info().name, graph.node_count(), count(Kind::CannotRun), count(Kind::FallsBack),
      count(Kind::Unchecked) + count(Kind::Unreached));
  for (const NodeFinding& finding : findings) {
    if (finding.kind == Kind::Unreached) continue;
    const char* verdict = finding.kind == Kind::CannotRun   ? "cannot run"
                          : finding.kind == Kind::FallsBack ? "falls back"
                                                            : "not checked";
    fmt::print("  node {} ({}) {}: {}\n", quote(finding.node), finding.op, verdict, finding.reason);
  }
  return count(Kind::CannotRun) == 0 && (!strict || count(Kind::FallsBack) == 0);
}

}  // namespace

Exit check_model(const SessionOptions& common, const std::string& model) {
  const Graph graph = load_onnx(model);
  for (const ValueInfo& input : graph.inputs())
    fmt::print("input {}: {}\n", quote(input.name), to_string(input));
  for (const ValueInfo& output : graph.outputs())
    fmt::print("output {}: {}\n", quote(output.name), to_string(output));
  std::string unfit;
  for (const Device& device : devices_to_report(common)) {
    if (report(graph, device, common.strict)) continue;
    unfit += (unfit.empty() ? "" : ", ") + device.info().name;
  }
  if (!unfit.empty()) fail(ErrorCode::Unsupported, "{} cannot run on {}", escape(model), unfit);
  return Exit::Fine;
}

}  // namespace tercet::cli
