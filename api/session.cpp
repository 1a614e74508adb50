#include "tercet/session.hpp"

#include <algorithm>

#include "api/backends.hpp"
#include "api/layouts/structure.hpp"
#include "api/session_targets.hpp"
#include "core/bad_index.hpp"
#include "core/fail.hpp"
#include "scheduler/planning/findings.hpp"
#include "scheduler/running/pipeline.hpp"
#include "scheduler/running/serial_queue.hpp"

namespace tercet {
namespace {

std::string input_names(const Graph& graph) {
  std::string names;
  for (const ValueInfo& input : graph.inputs()) {
    names += (names.empty() ? "" : ", ") + quote(input.name);
  }
  return names.empty() ? "none" : names;
}

std::size_t position_of(const std::string& input, const Graph& graph) {
  const std::vector<ValueInfo>& declared = graph.inputs();
  const auto found = std::find_if(declared.begin(), declared.end(),
                                  [&](const ValueInfo& info) { return info.name == input; });
  if (found != declared.end()) return found - declared.begin();
  const std::vector<std::string>& fixed = Internal::state(graph).fixed_inputs;
  if (std::find(fixed.begin(), fixed.end(), input) != fixed.end()) {
    reject(
        "input {} is fixed to the weight of that name; to feed it, remove the weight from the "
        "model",
        quote(input));
  }
  reject("the graph has no input {}; it takes {}", quote(input), input_names(graph));
}

bool fits(const Dims& shape, const Dims& declared) {
  return std::equal(shape.begin(), shape.end(), declared.begin(), declared.end(),
                    [](std::int64_t a, std::int64_t b) { return a == b || b == kDynamic; });
}

void expect_as_declared(const Tensor& tensor, const ValueInfo& declared) {
  if (!tensor.defined()) reject("input {} is missing", quote(declared.name));
  if (layouts::is_symbolic(tensor)) reject("a Session cannot run inside Graph::capture");
  if (tensor.type() != declared.type || tensor.layout() != declared.layout ||
      (declared.shape && !fits(tensor.shape(), *declared.shape))) {
    reject("input {} is {}, but the graph takes {}", quote(declared.name), tensor.info(),
           to_string(declared));
  }
  if (declared.layout == Layout::Strided) return;
  const LayoutOptions given = tensor.info().layout_options;
  const LayoutOptions& wanted = declared.layout_options;
  if (given != wanted) {
    reject(
        "input {} has blocks {}, index type {} and {} dense axes, but the graph takes {}, {} and "
        "{}",
        quote(declared.name), given.block, given.index_type, given.dense_rank, wanted.block,
        wanted.index_type, wanted.dense_rank);
  }
}

void expect_inputs(const Graph& graph, const std::vector<Tensor>& inputs) {
  const std::vector<ValueInfo>& declared = graph.inputs();
  if (inputs.size() != declared.size()) {
    reject("the number of inputs is {}, but the graph takes {}: {}", inputs.size(), declared.size(),
           input_names(graph));
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) expect_as_declared(inputs[i], declared[i]);
}

using TensorList = std::vector<Tensor>;

// The inputs and outputs of a graph with a boundary, as its nodes see them.
std::pair<TensorList, TensorList> arrays_of(const GraphBoundary& boundary, const TensorList& inputs,
                                            TensorList outputs) {
  GraphBoundary::Crossing crossing = boundary.cross(inputs);
  for (std::size_t i = 0; i < std::min(outputs.size(), crossing.outputs.size()); ++i) {
    if (!crossing.outputs[i]) continue;
    in_context([&] { return fmt::format("output {}", i); },
               [&] { crossing.outputs[i]->expect_same_as(layouts::structure_of(outputs[i])); });
    outputs[i] = outputs[i].values();
  }
  return {std::move(crossing.inputs), std::move(outputs)};
}

}  // namespace

struct Event::State {
  std::shared_future<void> done;
};

bool Event::is_done() const {
  return state_->done.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

void Event::wait() const { state_->done.get(); }

struct Session::State {
  State(Graph source, BackendPtr named, const SessionOptions& options)
      : graph(std::move(source)),
        pipeline(Internal::state(graph),
                 settings_for(Internal::state(graph), std::move(named), options)),
        device(Internal::device(pipeline.targets().device)) {}

  Graph graph;
  Pipeline pipeline;
  Device device;
  SerialQueue queue;  // Last, so that it finishes while the others still live.
};

Session::Session(const Graph& graph, const SessionOptions& options)
    : state_(std::make_unique<State>(graph, nullptr, options)) {}
Session::Session(const Graph& graph, const Device& device, const SessionOptions& options)
    : state_(std::make_unique<State>(graph, Internal::backend(device), options)) {}
Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

Session::State& Session::state() const {
  if (!state_) reject("the session was moved from");
  return *state_;
}

const Graph& Session::graph() const { return state().graph; }
const Device& Session::device() const { return state().device; }
std::vector<NodeFinding> Session::fallbacks() const { return state().pipeline.fallbacks(); }
std::vector<std::string> Session::warnings() const { return state().pipeline.warnings(); }

std::vector<Tensor> Session::run(const std::vector<Tensor>& inputs) const {
  expect_inputs(graph(), inputs);
  const auto& boundary = Internal::state(graph()).boundary;
  if (!boundary) return state().pipeline.run(inputs);
  const GraphBoundary::Crossing crossing = boundary->cross(inputs);
  TensorList outputs = state().pipeline.run(crossing.inputs);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (crossing.outputs[i]) outputs[i] = layouts::compose(crossing.outputs[i], outputs[i]);
  }
  return outputs;
}

void Session::run_into(const std::vector<Tensor>& inputs,
                       const std::vector<Tensor>& outputs) const {
  expect_inputs(graph(), inputs);
  const auto& boundary = Internal::state(graph()).boundary;
  if (!boundary) return state().pipeline.run_into(inputs, outputs);
  const auto [input_arrays, output_arrays] = arrays_of(*boundary, inputs, outputs);
  state().pipeline.run_into(input_arrays, output_arrays);
}

Event Session::run_async(const std::vector<Tensor>& inputs,
                         const std::vector<Tensor>& outputs) const {
  expect_inputs(graph(), inputs);
  const auto& boundary = Internal::state(graph()).boundary;
  auto arrays = boundary ? arrays_of(*boundary, inputs, outputs) : std::pair(inputs, outputs);
  // The tensors are let go when the job ends, though the event may live on.
  std::packaged_task<void()> job(
      [&pipeline = state().pipeline, held = std::move(arrays)]() mutable {
        const auto tensors = std::move(held);
        pipeline.run_into(tensors.first, tensors.second);
        for (const Tensor& output : tensors.second) {
          output.device().finish();
          raise_bad_index(*Internal::state(output).backend, *Internal::state(output).buffer);
        }
      });
  return Event(std::make_shared<Event::State>(Event::State{state().queue.push(std::move(job))}));
}

std::vector<Tensor> Session::run(const std::vector<NamedTensor>& inputs) const {
  const std::vector<ValueInfo>& declared = graph().inputs();
  std::vector<Tensor> ordered(declared.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const NamedTensor& input = inputs[i];
    const bool is_in_order = i < declared.size() && declared[i].name == input.name;
    Tensor& place = ordered[is_in_order ? i : position_of(input.name, graph())];
    if (place.defined()) reject("input {} is given twice", quote(input.name));
    place = input.tensor;
  }
  return run(ordered);
}

std::vector<NodeFinding> check(const Graph& graph, const Device& device) {
  return survey(Internal::state(graph), *Internal::backend(device), default_cpu());
}

}  // namespace tercet
