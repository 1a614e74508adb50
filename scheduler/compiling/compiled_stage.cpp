#include "scheduler/compiling/compiled_stage.hpp"

#include <algorithm>
#include <unordered_map>

namespace tercet {

void CompiledStage::group_tasks(const GraphState& graph) {
  // Keeps the time linear where many tasks differ only in what the hash leaves out.
  constexpr std::size_t kMostCandidates = 16;
  std::unordered_map<std::size_t, std::vector<int>> by_hash;
  for (BufferAssignment::Step& step : std::exchange(memory.steps, {})) {
    auto* task = std::get_if<Task>(&step);
    if (task == nullptr) {
      steps.emplace_back(std::get<BufferAssignment::Move>(step));
      continue;
    }
    std::vector<int>& candidates = by_hash[task->computation.hash()];
    const auto same = std::ranges::find_if(candidates, [&](int each) {
      return groups[each].side == task->side &&
             is_same(groups[each].computation, task->computation);
    });
    const int group = same != candidates.end() ? *same : static_cast<int>(groups.size());
    if (group == std::ssize(groups)) {
      if (candidates.size() < kMostCandidates) candidates.push_back(group);
      std::vector<Extent> extents = task->computation.symbolic_extents();
      groups.push_back({std::move(task->computation), task->side, std::move(extents), {}});
    }
    std::vector<int>& members = groups[group].steps;
    members.push_back(static_cast<int>(steps.size()));
    steps.emplace_back(Compute{group,
                               static_cast<int>(members.size()) - 1,
                               std::move(task->inputs),
                               task->output,
                               {&graph, std::move(task->nodes), std::move(task->reason)},
                               task->watches_overflow});
  }
}

std::size_t CompiledStage::bytes() const {
  constexpr std::size_t kPerStep = 500;  // With its slot.
  constexpr std::size_t kPerGroup = sizeof(TaskGroup) + 4 * sizeof(SymbolicView);
  const std::size_t operations = per_shape.operations.size() + verified.operations.size() +
                                 stage.reads.program.operations.size();
  return kPerStep * steps.size() + kPerGroup * groups.size() +
         2 * sizeof(Formula) * symbols->size() +
         (sizeof(Operation) + 2 * sizeof(Value)) * operations;
}

}  // namespace tercet
