#include "scheduler/compiling/findings.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include "core/base/fail.hpp"
#include "core/tensor/container.hpp"
#include "scheduler/compiling/folding.hpp"
#include "scheduler/compiling/host_values.hpp"

namespace tercet {
namespace {

using Kind = NodeFinding::Kind;

NodeFinding finding(const GraphState& graph, Kind kind, int node, std::string reason) {
  if (node < 0) return {kind, "output", "copy", std::move(reason)};
  return {kind, graph.name_of(node), std::string(graph.node(node).kind_name()), std::move(reason)};
}

bool is_fixed(const ValueInfo& input) {
  return input.shape && !input.is_sequence &&
         std::find(input.shape->begin(), input.shape->end(), kDynamic) == input.shape->end();
}

// A dynamic extent, and a sequence's length, is tried as 1, which broadcasts against anything.
TensorInfo trial_input(const ValueInfo& input) {
  if (!input.shape) return {};
  TensorInfo info{input.type, *input.shape};
  std::replace(info.shape.begin(), info.shape.end(), kDynamic, std::int64_t{1});
  return info;
}

std::vector<int> computed_values(const Program& program) {
  std::vector<int> computed;
  for (int value = 0; value < std::ssize(program.values); ++value) {
    const auto* call = program.writer_of(value);
    if (call != nullptr && !is_view_operator(call->op())) computed.push_back(value);
  }
  return computed;
}

struct Trouble {
  Kind kind;
  std::string reason;
};

// So that the node's work on them is recorded, and not done.
void record_weights(const Operation& node, NodeValues& values, Builder& builder) {
  for (const int input : node.operands) {
    if (input != kNoValue && is_to_be_recorded(node, input, values[input]))
      values.set(input, builder.add_constant(values[input]));
  }
}

// A run does a body's work on the device, even where its first trip starts from constants.
void record_parameters(const Operation& node, NodeValues& values, Builder& builder) {
  for (const int value : node.results) {
    if (value != kNoValue && values[value].defined() && !is_container(values[value]) &&
        !Internal::state(values[value]).builder)
      values.set(value, builder.add_constant(values[value]));
  }
}

// Where it is not known which branch is taken, both are tried. A loop is tried for its first trip.
std::optional<Trouble> try_node(const Operation& definition, int node, NodeValues& values,
                                Builder& builder, bool shapes_are_real) {
  using Reach = NodeValues::Reach;
  if (const std::string* lack = why_it_cannot_run(definition)) {
    values.put_off(node);
    return Trouble{Kind::CannotRun, *lack};
  }
  const Reach reach = values.reach_of(node);
  const bool decides = definition.role == Operation::Role::Decides;
  if (reach == Reach::NotTaken) {
    values.skip(node);
    if (shapes_are_real) return {};
    return Trouble{Kind::Unreached, "with dynamic extents taken as 1, its branch is not taken"};
  }
  if (!values.has_inputs_of(node) || (decides && reach == Reach::Undecided)) {
    values.put_off(node);
    return Trouble{Kind::Unreached, "the shape of an input is unknown"};
  }
  try {
    if (values.reads_vast_broadcast(node)) record_weights(definition, values, builder);
    builder.enter_node(node);
    values.put_off(node);
    values.apply(node);
    if (definition.role == Operation::Role::Enters) record_parameters(definition, values, builder);
    return {};
  } catch (const NeedsInputValues&) {
    return Trouble{Kind::Unchecked,
                   fmt::format("its {} depends on the values of the model's inputs",
                               decides ? "branch" : "shape")};
  } catch (const Error& error) {
    const bool may_be_right = error.code() == ErrorCode::InvalidArgument;
    if (may_be_right && !shapes_are_real)
      return Trouble{Kind::Unchecked,
                     std::string("with dynamic extents taken as 1, ") + error.what()};
    if (may_be_right && reach == Reach::Undecided)
      return Trouble{Kind::Unchecked, std::string("if its branch is taken, ") + error.what()};
    if (may_be_right && definition.enclosing_loop != kNoLoop)
      return Trouble{Kind::Unchecked, std::string("if its loop makes a trip, ") + error.what()};
    return Trouble{Kind::CannotRun, error.what()};
  }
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

std::vector<NodeFinding> survey(const GraphState& graph, const std::vector<ValueInfo>& known,
                                std::span<const Tensor> values, const Backend& device,
                                const BackendPtr& cpu) {
  std::vector<TensorInfo> inputs(known.size());
  std::transform(known.begin(), known.end(), inputs.begin(), trial_input);
  if (graph.boundary) inputs = graph.boundary->examples;
  const bool shapes_are_real = graph.boundary || std::all_of(known.begin(), known.end(), is_fixed);
  HostValues host(values, cpu);
  const auto builder =
      std::make_shared<Builder>(Builder::Host{std::bind_front(&HostValues::read, &host)});
  NodeValues tensors(whole_graph(graph, cpu), cpu);
  for (int i = 0; i < std::ssize(inputs); ++i) {
    // An item stands for an input whose values are not known.
    const auto as_unknown = [&](const Tensor& item) {
      return builder->add_input(INT_MAX, info_of(item));
    };
    if (i < std::ssize(values) && is_container(values[i])) {
      tensors.set(graph.input_values[i], with_tensors(values[i], as_unknown));
    } else if (inputs[i].type != DataType::Undefined) {
      const Tensor input = builder->add_input(i, symbolic(inputs[i]));
      const bool is_sequence = !graph.boundary && known[i].is_sequence;
      tensors.set(graph.input_values[i], is_sequence ? Tensor::sequence({input}) : input);
    }
  }

  if (graph.random_state != kNoValue)
    tensors.set(graph.random_state,
                builder->add_input(static_cast<int>(inputs.size()), {DataType::Uint32, {4}}));

  std::vector<NodeFinding> findings;
  for (int node = 0; node < graph.node_count(); ++node) {
    auto trouble = try_node(graph.node(node), node, tensors, *builder, shapes_are_real);
    if (!trouble) continue;
    // The node's second part will be unreached too.
    if (trouble->kind == Kind::Unreached && !graph.node(node).is_last_of_its_node()) continue;
    findings.push_back(finding(graph, trouble->kind, node, std::move(trouble->reason)));
  }

  std::vector<Tensor> outputs;
  for (const int value : graph.program.outputs) {
    if (tensors[value].defined())
      std::ranges::copy(tensors_in(tensors[value]), std::back_inserter(outputs));
  }
  // Where a node is missing, those before it may reach no output, and must be tried all the same.
  // So must those that give a loop's condition.
  Program program = builder->finish(outputs);
  if (!findings.empty() || !graph.loops.empty()) program.outputs = computed_values(program);
  const std::vector<NodeFinding> fallbacks =
      fallbacks_of(graph, make_schedule(program, {device, *cpu}));
  findings.insert(findings.end(), fallbacks.begin(), fallbacks.end());
  return findings;
}

}  // namespace tercet
