#include "onnx/graph/node_order.hpp"

#include <algorithm>
#include <queue>

#include "core/base/fail.hpp"

namespace tercet::onnx {

void sort_nodes(GraphState& graph) {
  const int count = graph.node_count();
  std::vector<int> producer(graph.value_count(), -1);
  for (int node = 0; node < count; ++node) {
    for (const int value : graph.program.operations[node].results) {
      if (value != kNoValue) producer[value] = node;
    }
  }
  std::vector<std::vector<int>> readers(count);
  std::vector<int> waits(count);
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (int node = 0; node < count; ++node) {
    graph.program.operations[node].for_each_read([&](int value) {
      if (producer[value] < 0) return;
      readers[producer[value]].push_back(node);
      ++waits[node];
    });
    if (waits[node] == 0) ready.push(node);
  }

  std::vector<Operation> sorted;
  for (sorted.reserve(count); !ready.empty();) {
    const int node = ready.top();
    ready.pop();
    sorted.push_back(std::move(graph.program.operations[node]));
    for (const int reader : readers[node]) {
      if (--waits[reader] == 0) ready.push(reader);
    }
  }
  const auto stuck = std::find_if(waits.begin(), waits.end(), [](int left) { return left > 0; });
  if (stuck != waits.end()) {
    fail(ErrorCode::InvalidFile, "the graph has a cycle, on which {} depends",
         graph.describe(static_cast<int>(stuck - waits.begin())));
  }
  graph.program.operations = std::move(sorted);
  graph.link_results();
}

}  // namespace tercet::onnx
