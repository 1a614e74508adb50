// Dinic's algorithm for the greatest flow, without recursion, since paths are as long as models.
#include "scheduler/placement/min_cut.hpp"

#include <algorithm>

namespace tercet {
namespace {

constexpr int kUnreached = -1;

}  // namespace

int MinCut::add_node() {
  edges_of_.emplace_back();
  return static_cast<int>(edges_of_.size()) - 1;
}

void MinCut::add_edge(int from, int to, std::int64_t cost) {
  edges_of_[from].push_back(static_cast<int>(edges_.size()));
  edges_.push_back({to, cost});
  edges_of_[to].push_back(static_cast<int>(edges_.size()));
  edges_.push_back({from, 0});
}

std::vector<bool> MinCut::solve() {
  std::vector<int> distances = distances_to_sink();
  for (; distances[kSource] != kUnreached; distances = distances_to_sink())
    fill_shortest_paths(distances);
  std::vector<bool> on_sink_side(distances.size());
  for (std::size_t node = 0; node < distances.size(); ++node)
    on_sink_side[node] = distances[node] != kUnreached;
  return on_sink_side;
}

std::vector<int> MinCut::distances_to_sink() const {
  std::vector<int> distances(edges_of_.size(), kUnreached);
  std::vector<int> queue{kSink};
  distances[kSink] = 0;
  for (std::size_t next = 0; next < queue.size(); ++next) {
    for (const int edge : edges_of_[queue[next]]) {
      const int other = edges_[edge].to;
      if (edges_[edge ^ 1].room == 0 || distances[other] != kUnreached) continue;
      distances[other] = distances[queue[next]] + 1;
      queue.push_back(other);
    }
  }
  return distances;
}

void MinCut::fill_shortest_paths(const std::vector<int>& distances) {
  std::vector<std::size_t> tried(edges_of_.size());
  std::vector<int> path;
  while (true) {
    const int node = path.empty() ? kSource : edges_[path.back()].to;
    if (node == kSink) {
      std::int64_t flow = kNever;
      for (const int edge : path) flow = std::min(flow, edges_[edge].room);
      for (const int edge : path) {
        edges_[edge].room -= flow;
        edges_[edge ^ 1].room += flow;
      }
      path.clear();
    } else if (tried[node] < edges_of_[node].size()) {
      const int edge = edges_of_[node][tried[node]];
      if (edges_[edge].room > 0 && distances[edges_[edge].to] == distances[node] - 1) {
        path.push_back(edge);
      } else {
        ++tried[node];
      }
    } else if (path.empty()) {
      return;
    } else {
      ++tried[edges_[path.back() ^ 1].to];
      path.pop_back();
    }
  }
}

}  // namespace tercet
