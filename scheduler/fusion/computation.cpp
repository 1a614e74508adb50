#include "scheduler/fusion/computation.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace tercet {
namespace {

bool are_same(std::span<const SymbolicView> a, std::span<const SymbolicView> b) {
  return std::ranges::equal(
      a, b, [](const SymbolicView& x, const SymbolicView& y) { return is_same(x, y); });
}

bool are_same(const std::optional<SymbolicMap>& a, const std::optional<SymbolicMap>& b) {
  if (!a || !b) return a.has_value() == b.has_value();
  return a->expression == b->expression && is_same(a->shape, b->shape) &&
         are_same(a->inputs, b->inputs);
}

bool are_same(const std::optional<Computation::Call>& a,
              const std::optional<Computation::Call>& b) {
  if (!a || !b) return a.has_value() == b.has_value();
  return is_same(a->op, b->op) && are_same(a->operands, b->operands);
}

FusedMap map_at(const SymbolicMap& map, const ExtentValues& extents) {
  std::vector<View> inputs = extents(map.inputs);
  const View output =
      coalesce_map(inputs, View::dense({map.expression.result_type(), extents(map.shape)}));
  return {map.expression, output.shape, std::move(inputs)};
}

void add_sources(Launch& launch, std::size_t first, std::size_t count) {
  launch.sources.resize(launch.sources.size() + count);
  std::iota(launch.sources.end() - static_cast<std::ptrdiff_t>(count), launch.sources.end(),
            static_cast<int>(first));
}

template <class Visitor>
void for_each_extent(const Computation& computation, const Visitor& visit) {
  const auto visit_views = [&](const std::vector<SymbolicView>& views) {
    for (const SymbolicView& view : views) {
      std::ranges::for_each(view.shape, visit);
      std::ranges::for_each(view.strides, visit);
      visit(view.offset);
    }
  };
  std::ranges::for_each(computation.result.shape, visit);
  for (const std::optional<SymbolicMap>* map :
       {&computation.map, &computation.store, &computation.tail}) {
    if (!*map) continue;
    std::ranges::for_each((*map)->shape, visit);
    visit_views((*map)->inputs);
  }
  if (!computation.call) return;
  std::ranges::for_each(computation.call->op.extents(), visit);
  visit_views(computation.call->operands);
}

}  // namespace

Launches Computation::launches_at(const ExtentValues& extents) const {
  Launches launches;
  if (extents(result.shape).product() == 0) return launches;
  if (call) {
    launches = lower_operator(call->op.at(extents), extents(call->operands),
                              View::dense(extents(call->result)));
  }
  if (map) {
    FusedMap own = map_at(*map, extents);
    if (call) {
      launches[0].spec.load = std::move(own);
      launches[0].sources.clear();
    } else {
      launches.push_back({{MapPrimitive{std::move(own.expression)}, std::move(own.inputs),
                           View::dense({result.type, own.shape})},
                          {}});
    }
    add_sources(launches[0], 0, map->inputs.size());
  }
  if (call && store) {
    launches[0].spec.store = map_at(*store, extents);
    launches[0].spec.output.type = result.type;
    add_sources(launches[0], call->operands.size(), store->inputs.size());
  }
  if (call && tail && extents(tail->shape).product() > 0) {
    FusedMap own = map_at(*tail, extents);
    View end = View::dense({result.type, own.shape});
    end.offset = extents(result.shape).product() - end.size();
    launches.back() = {{MapPrimitive{std::move(own.expression)}, std::move(own.inputs), end}, {}};
    add_sources(launches.back(), call->operands.size() - 1, tail->inputs.size());
  }
  for (auto& [spec, sources] : launches) {
    spec.fast_math = fast_math;
    if (constants.empty() || std::holds_alternative<MapPrimitive>(spec.primitive)) continue;
    spec.constants.reserve(sources.size());
    for (const int source : sources) spec.constants.push_back(constants[source]);
  }
  return launches;
}

const SymbolicView& Computation::input_view(std::size_t input) const {
  const std::vector<SymbolicView>& first = map ? map->inputs : call.value().operands;
  return input < first.size() ? first[input] : store.value().inputs[input - first.size()];
}

std::vector<Extent> Computation::symbolic_extents() const {
  std::vector<Extent> extents;
  std::set<const Formula*> seen;
  for_each_extent(*this, [&](Extent extent) {
    if (!extent.is_fixed() && seen.insert(extent.formula()).second) extents.push_back(extent);
  });
  return extents;
}

bool is_same(const Computation& a, const Computation& b) {
  return a.result.type == b.result.type && is_same(a.result.shape, b.result.shape) &&
         are_same(a.map, b.map) && are_same(a.call, b.call) && are_same(a.store, b.store) &&
         are_same(a.tail, b.tail) && a.fast_math == b.fast_math && a.constants == b.constants;
}

std::size_t Computation::hash() const {
  std::size_t hash = call ? call->op.example().index() : 0;
  const auto mix = [&](std::uint64_t number) { hash = hash * 1'000'003 + number; };
  for_each_extent(*this, [&](Extent extent) { mix(extent.example()); });
  for (const std::optional<SymbolicMap>* each : {&map, &store, &tail}) {
    if (!*each) continue;
    for (const Instruction& step : (*each)->expression.instructions())
      mix(step.immediate * 256 + static_cast<std::uint64_t>(step.op));
  }
  return hash;
}

}  // namespace tercet
