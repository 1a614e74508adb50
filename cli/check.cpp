#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "cli/running.hpp"
#include "core/fail.hpp"

namespace tercet::cli {
namespace {

using Kind = NodeFinding::Kind;

// NAME=1x3x224x224, with commas or x, or the extents alone for a model with one input.
KnownInput parse_shape(const std::string& argument, const Graph& graph) {
  const std::size_t equals = argument.rfind('=');
  const auto refuse = [&] { reject("--shape {} must be like NAME=1x3x224x224", quote(argument)); };
  if (equals == std::string::npos && graph.inputs().size() != 1) refuse();
  std::vector<std::int64_t> extents;
  const char* const end = argument.data() + argument.size();
  for (const char* next = argument.data() + (equals + 1); next != end;) {
    if (!extents.empty() && *next != 'x' && *next != ',') refuse();
    if (!extents.empty()) ++next;
    const auto [stop, error] = std::from_chars(next, end, extents.emplace_back());
    if (error != std::errc()) refuse();
    next = stop;
  }
  return {equals == std::string::npos ? graph.inputs()[0].name : argument.substr(0, equals),
          Dims(extents)};
}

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

Exit check_model(const SessionOptions& common, const RunOptions& model,
                 const std::vector<std::string>& shapes) {
  const Graph graph = load_onnx(model.model);
  std::vector<KnownInput> known;
  known.reserve(shapes.size());
  for (const std::string& shape : shapes) known.push_back(parse_shape(shape, graph));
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
  return Exit::Fine;
}

}  // namespace tercet::cli
