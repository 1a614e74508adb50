#include "scheduler/compiling/regions.hpp"

#include <algorithm>
#include <climits>

#include "core/tensor/handles.hpp"

namespace tercet {
namespace {

// What waits for a count comes after all that does not. So independent counts end one stage
// together, and a new count has no other work planned again.
std::vector<int> in_running_order(const FoldedGraph& folded) {
  const GraphState& graph = folded.graph;
  std::vector<int> counts_before_value(graph.value_count());
  std::vector<int> counts_before(graph.node_count());
  for (const int node : folded.nodes) {
    const Operation& definition = graph.node(node);
    int& counts = counts_before[node];
    definition.for_each_read(
        [&](int value) { counts = std::max(counts, counts_before_value[value]); });
    for (const int value : definition.results) {
      if (value != kNoValue)
        counts_before_value[value] = counts + (definition.role == Operation::Role::Counts ? 1 : 0);
    }
  }
  std::vector<int> nodes = folded.nodes;
  std::ranges::stable_sort(nodes, {}, [&](int node) { return counts_before[node]; });
  return nodes;
}

}  // namespace

Regions::Regions(const FoldedGraph& folded)
    : graph_(folded.graph), regions_(graph_.loops.size() + 1), values_(graph_.value_count()) {
  for (const auto& [value, constant] : folded.constants) {
    values_[value].constant = constant;
    constant_bytes_ += Internal::state(constant).buffer->size();
  }
  add_to_regions(in_running_order(folded));
  note_reads();
}

bool Regions::is_needed_from(Position position, int value) const {
  const Position& last = values_[value].last_read;
  return last.loop != position.loop || last.place >= position.place;
}

bool Regions::is_fixed(int value) const {
  return value == kNoValue || constant(value).defined() || floating_node(value) != kNoOperation;
}

void Regions::add_to_regions(const std::vector<int>& nodes) {
  for (const int node : nodes) {
    const Operation& definition = graph_.node(node);
    const bool floats =
        definition.role == Operation::Role::Whole &&
        std::ranges::all_of(definition.operands, [this](int value) { return is_fixed(value); });
    for (const int value : definition.results) {
      if (value == kNoValue) continue;
      values_[value].last_read.loop = definition.enclosing_loop;
      if (floats) values_[value].floating_node = node;
    }
    if (!floats && definition.role != Operation::Role::Enters)
      regions_[definition.enclosing_loop - kNoLoop].nodes.push_back(node);
  }
}

// A loop reads all that its body captures. An inner loop has the higher number.
void Regions::note_reads() {
  for (auto loop = static_cast<int>(graph_.loops.size()); loop-- > kNoLoop;) {
    Region& region = regions_[loop - kNoLoop];
    int place = 0;
    const auto note = [&](int value) {
      if (is_fixed(value)) return;
      Position& last = values_[value].last_read;
      if (last.loop == loop) last.place = place;
      if (last.loop < loop) region.captures.push_back(value);
    };
    for (; place < std::ssize(region.nodes); ++place) {
      const Operation& node = graph_.node(region.nodes[place]);
      node.for_each_read(note);
      if (node.role == Operation::Role::Repeats)
        std::ranges::for_each(of(node.repeated_loop).captures, note);
    }
    place = INT_MAX;
    std::ranges::for_each(loop == kNoLoop ? graph_.program.outputs : graph_.loops[loop].results(),
                          note);
    std::ranges::sort(region.captures);
    region.captures.erase(std::ranges::unique(region.captures).begin(), region.captures.end());
  }
}

}  // namespace tercet
