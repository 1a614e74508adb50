#include "scheduler/planning/repeats.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "scheduler/planning/schedule.hpp"

namespace tercet {
namespace {

// Keeps the time linear where one tensor is sliced in thousands of different ways.
constexpr std::size_t kMostCandidates = 32;

}  // namespace

void merge_repeats(Program& program, const Pins& pins) {
  std::vector<int> first(program.entries.size());
  std::iota(first.begin(), first.end(), 0);
  std::map<std::vector<int>, std::vector<int>> calls_on;
  std::map<std::tuple<DataType, int, std::uint64_t>, int> scalars;

  for (int entry = 0; entry < std::ssize(first); ++entry) {
    auto& [info, source] = program.entries[entry];
    if (const auto* constant = std::get_if<Tensor>(&source);
        constant != nullptr && constant->size() == 1) {
      const TensorState& state = Internal::state(*constant);
      if (const auto bits = uniform_bits(*state.buffer, state.view)) {
        first[entry] =
            scalars.try_emplace({info.type, info.shape.size(), *bits}, entry).first->second;
      }
    }
    auto* call = std::get_if<TapeEntry::Call>(&source);
    if (call == nullptr) continue;
    for (int& operand : call->operands) operand = first[operand];
    if (pins.contains(call->node)) continue;
    std::vector<int>& candidates = calls_on[call->operands];
    const auto same = std::find_if(candidates.begin(), candidates.end(), [&](int other) {
      return program.call_at(other)->op == call->op;
    });
    if (same != candidates.end()) {
      first[entry] = *same;
    } else if (candidates.size() < kMostCandidates) {
      candidates.push_back(entry);
    }
  }
  for (int& output : program.outputs) output = first[output];
}

}  // namespace tercet
