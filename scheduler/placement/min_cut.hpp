// The cheapest way to split a graph's nodes between two sides.
#pragma once

#include <cstdint>
#include <vector>

namespace tercet {

class MinCut {
 public:
  static constexpr int kSource = 0;
  static constexpr int kSink = 1;
  /// Above any sum of real costs, and far enough below the type's limit to be summed itself.
  static constexpr std::int64_t kNever = std::int64_t{1} << 61;

  int add_node();
  /// Costs `cost` if `from` ends on the source's side and `to` on the sink's.
  void add_edge(int from, int to, std::int64_t cost);

  /// Whether each node is on the sink's side. Where it makes no difference, it is not.
  std::vector<bool> solve();

 private:
  /// Edges 2k and 2k + 1 are each other's reverse.
  struct Edge {
    int to;
    std::int64_t room;
  };

  std::vector<int> distances_to_sink() const;
  void fill_shortest_paths(const std::vector<int>& distances);

  std::vector<Edge> edges_;
  std::vector<std::vector<int>> edges_of_{2};
};

}  // namespace tercet
