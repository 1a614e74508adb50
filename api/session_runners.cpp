#include "api/session_runners.hpp"

#include <algorithm>

#include "core/tensor/handles.hpp"

namespace tercet {

SessionRunners::Overriding::Overriding(const Graph& whole, std::vector<std::string> names,
                                       const RunSettings& settings)
    : weights(std::move(names)),
      graph(whole.with_weights_as_inputs(weights)),
      runner(Internal::state(graph), settings) {}

SessionRunners::SessionRunners(const Graph& graph, const RunSettings& settings)
    : graph_(graph), settings_(settings), usual_(Internal::state(graph), settings) {}

std::shared_ptr<SessionRunners::Overriding> SessionRunners::overriding(
    const std::vector<std::string>& weights) {
  const std::scoped_lock lock(mutex_);
  const auto known =
      std::ranges::find_if(overriding_, [&](const auto& each) { return each->weights == weights; });
  if (known != overriding_.end()) {
    overriding_.splice(overriding_.begin(), overriding_, known);
  } else {
    overriding_.push_front(std::make_shared<Overriding>(graph_, weights, settings_));
    if (overriding_.size() > kMaxSetsOfWeights) overriding_.pop_back();
  }
  return overriding_.front();
}

template <class T>
std::vector<T> SessionRunners::gathered(std::vector<T> (Runner::*list)() const) const {
  std::vector<T> all = (usual_.*list)();
  const std::scoped_lock lock(mutex_);
  for (const std::shared_ptr<Overriding>& other : overriding_) {
    for (T& item : (other->runner.*list)()) {
      if (std::ranges::find(all, item) == all.end()) all.push_back(std::move(item));
    }
  }
  return all;
}

std::vector<NodeFinding> SessionRunners::fallbacks() const { return gathered(&Runner::fallbacks); }

std::vector<std::string> SessionRunners::warnings() const { return gathered(&Runner::warnings); }

}  // namespace tercet
