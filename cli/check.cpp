#include <algorithm>
#include <map>
#include <set>

#include "api/plan_listing.hpp"
#include "cli/bench_inputs.hpp"
#include "cli/running.hpp"
#include "cli/shape_option.hpp"
#include "core/base/fail.hpp"

namespace tercet::cli {
namespace {

using Kind = NodeFinding::Kind;

std::string_view verdict_of(Kind kind) {
  return kind == Kind::CannotRun   ? "cannot run"
         : kind == Kind::FallsBack ? "falls back"
                                   : "not checked";
}

// A line for each operator and verdict, in the order of their first nodes.
void print_by_operator(const std::vector<NodeFinding>& findings) {
  constexpr std::size_t kMostReasons = 3;
  std::vector<std::vector<const NodeFinding*>> groups;
  std::map<std::pair<std::string, Kind>, std::size_t> places;
  for (const NodeFinding& finding : findings) {
    const auto [place, is_new] = places.try_emplace({finding.op, finding.kind}, groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(&finding);
  }
  for (const auto& group : groups) {
    const NodeFinding& first = *group[0];
    fmt::print("  node {} ({}{}) {}: {}\n", quote(first.node), first.op,
               group.size() > 1 ? fmt::format(", the first of {} nodes", group.size()) : "",
               verdict_of(first.kind), first.reason);
    std::set<std::string_view> reasons{first.reason};
    for (const NodeFinding* other : group) {
      if (reasons.insert(other->reason).second && reasons.size() <= kMostReasons)
        fmt::print("    node {}: {}\n", quote(other->node), other->reason);
    }
    if (reasons.size() > kMostReasons)
      fmt::print("    and {} other reasons\n", reasons.size() - kMostReasons);
  }
}

enum class Fitness { Fit, Unknown, Unfit };

Fitness report(std::vector<NodeFinding> findings, const Graph& graph, const Device& device,
               bool strict) {
  if (findings.empty()) {
    fmt::print("{}: all {} nodes run\n", device.info().name, graph.node_count());
    return Fitness::Fit;
  }
  const auto count = [&](Kind kind) {
    return std::ranges::count(findings, kind, &NodeFinding::kind);
  };
  const auto refused = count(Kind::CannotRun);
  const auto on_cpu = count(Kind::FallsBack);
  const auto unchecked = count(Kind::Unchecked) + count(Kind::Unreached);
  fmt::print(
      "{}: of {} nodes, {} cannot run, {} fall back to the CPU, and {} could not be checked\n",
      device.info().name, graph.node_count(), refused, on_cpu, unchecked);
  // Those only follow from the others.
  std::erase_if(findings, [](const NodeFinding& each) { return each.kind == Kind::Unreached; });
  print_by_operator(findings);
  if (refused > 0 || (strict && on_cpu > 0)) return Fitness::Unfit;
  return strict && unchecked > 0 ? Fitness::Unknown : Fitness::Fit;
}

}  // namespace

Exit check_model(const SessionOptions& common, const RunOptions& model, bool prints_graph) {
  const Graph graph = load_onnx(model.model);
  std::vector<KnownInput> known;
  for (const ShapeRange& shape : parse_shapes(model.shapes, graph))
    known.push_back({shape.input, shape.last});
  for (const NamedTensor& input : load_inputs(model, graph))
    known.push_back({input.name, {}, input.tensor});

  for (const ValueInfo& input : graph.inputs())
    fmt::print("input {}: {}\n", quote(input.name), to_string(input));
  for (const ValueInfo& output : graph.outputs())
    fmt::print("output {}: {}\n", quote(output.name), to_string(output));
  std::map<Fitness, std::string> names;
  for (const Device& device : devices_to_report(common)) {
    std::string& list = names[report(check(graph, device, known), graph, device, common.strict)];
    list += (list.empty() ? "" : ", ") + device.info().name;
  }
  if (names.contains(Fitness::Unfit))
    fail(ErrorCode::Unsupported, "{} cannot run on {}", escape(model.model), names[Fitness::Unfit]);
  if (names.contains(Fitness::Unknown)) {
    reject(
        "some nodes of {} could not be checked on {}; give its inputs with --input or --data, or "
        "their shapes with --shape",
        escape(model.model), names[Fitness::Unknown]);
  }
  if (prints_graph) {
    list_plans(graph, common, BenchInputs(model, graph).largest(),
               [](const std::string& stage) { fmt::print("\n{}", stage); });
  }
  return Exit::Fine;
}

}  // namespace tercet::cli
