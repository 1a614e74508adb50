#include "scheduler/planning/program.hpp"

#include <map>

#include "core/operators/definition.hpp"

namespace tercet {

bool is_always_view(const Operator& op) {
  return is_view_operator(op) && !std::holds_alternative<Reshape>(op);
}

Program part_behind(const Program& program, std::vector<int> entries) {
  std::map<int, int> places;
  for (std::vector<int> pending = entries; !pending.empty();) {
    const int entry = pending.back();
    pending.pop_back();
    const TapeEntry::Call* call = program.call_at(entry);
    if (!places.try_emplace(entry).second || call == nullptr) continue;
    pending.insert(pending.end(), call->operands.begin(), call->operands.end());
  }
  Program part{{}, std::move(entries)};
  for (auto& [entry, place] : places) {
    place = static_cast<int>(part.entries.size());
    TapeEntry& copy = part.entries.emplace_back(program.entries[entry]);
    if (auto* call = std::get_if<TapeEntry::Call>(&copy.source)) {
      for (int& operand : call->operands) operand = places.at(operand);
    }
  }
  for (int& output : part.outputs) output = places.at(output);
  return part;
}

bool is_to_be_recorded(const Node& node, int value, const Tensor& input) {
  return input.defined() && !Internal::state(input).tape &&
         (is_weight(input) || (node.is_never_folded && value == node.inputs[0]));
}

}  // namespace tercet
