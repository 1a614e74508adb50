#include "scheduler/planning/findings.hpp"

#include <algorithm>
#include <set>

namespace tercet {
namespace {

using Kind = NodeFinding::Kind;

struct NeedsInputValues : std::exception {};

NodeFinding finding(const GraphState& graph, Kind kind, int node, std::string reason) {
  if (node < 0) return {kind, "output", "copy", std::move(reason)};
  return {kind, graph.name_of(node), graph.nodes[node].op, std::move(reason)};
}

bool is_fixed(const ValueInfo& input) {
  return input.shape &&
         std::find(input.shape->begin(), input.shape->end(), kDynamic) == input.shape->end();
}

// A dynamic extent is tried as 1, which broadcasts against anything.
TensorInfo trial_input(const ValueInfo& input) {
  if (!input.shape) return {};
  TensorInfo info{input.type, *input.shape};
  std::replace(info.shape.begin(), info.shape.end(), kDynamic, std::int64_t{1});
  return info;
}

std::vector<int> computed_entries(const Program& program) {
  std::vector<int> computed;
  for (int entry = 0; entry < std::ssize(program.entries); ++entry) {
    const auto* call = program.call_at(entry);
    if (call != nullptr && !is_view_operator(call->op)) computed.push_back(entry);
  }
  return computed;
}

}  // namespace

std::vector<NodeFinding> fallbacks_of(const GraphState& graph, const Schedule& schedule) {
  std::vector<NodeFinding> findings;
  std::set<int> reported;
  for (const Task& task : schedule.tasks) {
    if (!task.falls_back) continue;
    for (const int node : task.nodes.empty() ? std::vector{-1} : task.nodes) {
      if (reported.insert(node).second)
        findings.push_back(finding(graph, Kind::FallsBack, node, task.reason));
    }
  }
  return findings;
}

std::vector<NodeFinding> survey(const GraphState& graph, const Backend& device,
                                const BackendPtr& cpu) {
  std::vector<TensorInfo> inputs(graph.inputs.size());
  std::transform(graph.inputs.begin(), graph.inputs.end(), inputs.begin(), trial_input);
  const bool shapes_are_real = std::all_of(graph.inputs.begin(), graph.inputs.end(), is_fixed);
  Unfolder unfolder(whole_graph(graph, cpu), inputs,
                    [](std::span<const TapeEntry>, int) -> Tensor { throw NeedsInputValues(); });

  std::vector<NodeFinding> findings;
  for (int node = 0; node < std::ssize(graph.nodes); ++node) {
    const auto report = [&](Kind kind, std::string reason) {
      findings.push_back(finding(graph, kind, node, std::move(reason)));
    };
    try {
      if (!graph.nodes[node].lower) {
        report(Kind::CannotRun, graph.nodes[node].unsupported);
      } else if (!unfolder.can_unfold(node)) {
        report(Kind::Unreached, "the shape of an input is unknown");
      } else {
        unfolder.unfold(node);
      }
    } catch (const NeedsInputValues&) {
      report(Kind::Unchecked, "its shape depends on the values of the model's inputs");
    } catch (const Error& error) {
      if (shapes_are_real || error.code() != ErrorCode::InvalidArgument) {
        report(Kind::CannotRun, error.what());
      } else {
        report(Kind::Unchecked, std::string("with dynamic extents taken as 1, ") + error.what());
      }
    }
  }

  // Where a node is missing, those before it may reach no output, and must be tried all the same.
  Program program = unfolder.finish();
  if (!findings.empty()) program.outputs = computed_entries(program);
  const std::vector<NodeFinding> fallbacks =
      fallbacks_of(graph, make_schedule(program, {device, *cpu}));
  findings.insert(findings.end(), fallbacks.begin(), fallbacks.end());
  return findings;
}

}  // namespace tercet
