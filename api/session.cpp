#include "tercet/session.hpp"

#include <algorithm>

#include "api/layouts/structure.hpp"
#include "api/remade_after_fork.hpp"
#include "api/session_inputs.hpp"
#include "api/session_runners.hpp"
#include "api/session_targets.hpp"
#include "core/base/fail.hpp"
#include "core/tensor/bad_index.hpp"

namespace tercet {
namespace {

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
  bool is_ready() const {
    return done.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }

  std::shared_future<void> done;
  ProcessStamp process{};
};

bool Event::is_done() const { return state_->process.is_inherited() || state_->is_ready(); }

void Event::wait() const {
  if (state_->process.is_inherited() && !state_->is_ready())
    reject("the run was started before fork(), so it ends only in the parent process");
  state_->done.get();
}

struct Session::State {
  State(Graph source, BackendPtr named, const SessionOptions& options)
      : graph(std::move(source)),
        settings(settings_for(Internal::state(graph), std::move(named), options)),
        device(Internal::device(settings.targets.device)),
        runners([this] { return std::make_unique<SessionRunners>(graph, settings); }) {}

  TensorList run(const TensorList& inputs, const OutputMemory* memory);

  Graph graph;
  RunSettings settings;
  Device device;
  RemadeAfterFork<SessionRunners> runners;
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
std::vector<NodeFinding> Session::fallbacks() const { return state().runners.use()->fallbacks(); }
std::vector<std::string> Session::warnings() const { return state().runners.use()->warnings(); }

TensorList Session::State::run(const TensorList& inputs, const OutputMemory* memory) {
  TensorList reshaped;
  const TensorList& given = checked_inputs(graph, inputs, reshaped);
  const auto in_use = runners.use();
  const auto& boundary = Internal::state(graph).boundary;
  if (!boundary) return in_use->usual().run(given, memory);
  const GraphBoundary::Crossing crossing = boundary->cross(given);
  TensorList outputs = in_use->usual().run(crossing.inputs);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (crossing.outputs[i]) outputs[i] = layouts::compose(crossing.outputs[i], outputs[i]);
  }
  return outputs;
}

std::vector<Tensor> Session::run(const std::vector<Tensor>& inputs) const {
  return state().run(inputs, nullptr);
}

std::vector<Tensor> Session::run(const std::vector<NamedTensor>& inputs) const {
  return run(inputs, OutputMemory());
}

std::vector<Tensor> Session::run(const std::vector<NamedTensor>& inputs,
                                 const OutputMemory& memory) const {
  const OutputMemory* const offered = memory ? &memory : nullptr;
  const std::vector<std::string> weights = weights_among(inputs, graph());
  if (weights.empty()) return state().run(in_graph_order(inputs, graph()), offered);
  const auto runners = state().runners.use();
  const auto overriding = runners->overriding(weights);
  const TensorList ordered = in_graph_order(inputs, overriding->graph);
  TensorList reshaped;
  return overriding->runner.run(checked_inputs(overriding->graph, ordered, reshaped), offered);
}

void Session::run_into(const std::vector<Tensor>& inputs,
                       const std::vector<Tensor>& outputs) const {
  TensorList reshaped;
  const TensorList& given = checked_inputs(graph(), inputs, reshaped);
  const auto runners = state().runners.use();
  const auto& boundary = Internal::state(graph()).boundary;
  if (!boundary) return runners->usual().run_into(given, outputs);
  const auto [input_arrays, output_arrays] = arrays_of(*boundary, given, outputs);
  runners->usual().run_into(input_arrays, output_arrays);
}

Event Session::run_async(const std::vector<Tensor>& inputs,
                         const std::vector<Tensor>& outputs) const {
  TensorList reshaped;
  const TensorList& given = checked_inputs(graph(), inputs, reshaped);
  const auto& boundary = Internal::state(graph()).boundary;
  auto arrays = boundary ? arrays_of(*boundary, given, outputs) : std::pair(given, outputs);
  const auto runners = state().runners.use();
  runners.note_thread();
  // The tensors are let go when the job ends, though the event may live on.
  std::packaged_task<void()> job([&runner = runners->usual(), held = std::move(arrays)]() mutable {
    const auto tensors = std::move(held);
    runner.run_into(tensors.first, tensors.second);
    for (const Tensor& output : tensors.second) {
      const TensorState& written = Internal::state(output);
      written.backend->finish();
      raise_bad_index(*written.backend, *written.buffer);
    }
  });
  return Event(std::make_shared<Event::State>(Event::State{runners->queue().push(std::move(job))}));
}

}  // namespace tercet
