#include "scheduler/running/pipeline.hpp"

#include <algorithm>

#include "scheduler/direct.hpp"
#include "scheduler/planning/splitting.hpp"

namespace tercet {
namespace {

RunSettings settings_of(const GraphHalves::Half& half, const RunSettings& whole) {
  RunSettings settings = whole;
  constexpr int kMostCopiedNodes = 1 << 20;
  const int node_count = std::max(1, static_cast<int>(half.origins.size()));
  settings.splits_left = std::min(whole.splits_left - 1, kMostCopiedNodes / node_count);
  settings.warnings.clear();
  settings.placement.pins.clear();
  for (int node = 0; node < std::ssize(half.origins); ++node) {
    const auto pin = whole.placement.pins.find(half.origins[node]);
    if (pin != whole.placement.pins.end()) settings.placement.pins[node] = pin->second;
  }
  return settings;
}

template <class T>
std::vector<T> joined(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

struct Pipeline::Halves {
  Halves(GraphHalves split, const RunSettings& settings)
      : graphs(std::move(split)),
        head(graphs.head.graph, settings_of(graphs.head, settings)),
        tail(graphs.tail.graph, settings_of(graphs.tail, settings)) {}

  GraphHalves graphs;
  Pipeline head;
  Pipeline tail;
};

Pipeline::Pipeline(const GraphState& graph, const RunSettings& settings)
    : whole_(graph, settings) {}
Pipeline::~Pipeline() = default;

template <class Request>
auto Pipeline::serve(std::span<const Tensor> inputs, const Request& request) {
  if (!is_split_) {
    try {
      return request(whole_, inputs);
    } catch (const SplitNeeded& split) {
      std::call_once(split_once_, [&] {
        halves_ =
            std::make_unique<Halves>(split_off(whole_.folded(), split.nodes), whole_.settings());
      });
      is_split_ = true;
    }
  }
  // Placement by cost counts on inputs and outputs that are on the host.
  const RunSettings& settings = whole_.settings();
  if (!settings.targets.device->is_host() && (!settings.placement.costs || settings.zero_copy)) {
    try {
      return request(halves_->tail, inputs_of_tail(inputs, true));
    } catch (const Error& error) {
      // What the head left on a lost device is gone, but the CPU can work it out again.
      if (settings.strict || error.code() != ErrorCode::DeviceFailure) throw;
    }
  }
  return request(halves_->tail, inputs_of_tail(inputs, false));
}

std::vector<Tensor> Pipeline::inputs_of_tail(std::span<const Tensor> inputs, bool stay_on_device) {
  std::vector<Tensor> handed_over = halves_->head.run(inputs, stay_on_device);
  for (Tensor& tensor : handed_over) {
    // Each of the tail's plans may be keyed by these, so they are fetched once for all.
    if (!is_weight(tensor) && !whole_.settings().zero_copy)
      tensor = transfer(tensor, targets().cpu);
  }
  return joined({inputs.begin(), inputs.end()}, handed_over);
}

std::vector<Tensor> Pipeline::run(std::span<const Tensor> inputs) {
  return run(inputs, std::any_of(inputs.begin(), inputs.end(), [&](const Tensor& input) {
               return Internal::state(input).backend == targets().device;
             }));
}

std::vector<Tensor> Pipeline::run(std::span<const Tensor> inputs, bool stay_on_device) {
  return serve(inputs, [&](auto& last, std::span<const Tensor> given) {
    return last.run(given, stay_on_device);
  });
}

void Pipeline::run_into(std::span<const Tensor> inputs, std::span<const Tensor> outputs) {
  serve(inputs, [&](auto& last, std::span<const Tensor> given) { last.run_into(given, outputs); });
}

std::vector<NodeFinding> Pipeline::fallbacks() const {
  return is_split_ ? joined(halves_->head.fallbacks(), halves_->tail.fallbacks())
                   : whole_.fallbacks();
}

std::vector<std::string> Pipeline::warnings() const {
  if (!is_split_) return whole_.warnings();
  return joined(joined(whole_.warnings(), halves_->head.warnings()), halves_->tail.warnings());
}

}  // namespace tercet
