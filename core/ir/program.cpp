#include "core/ir/program.hpp"

#include <algorithm>
#include <map>

#include "core/operators/definition.hpp"

namespace tercet {

std::string_view Operation::kind_name() const {
  return composite() != nullptr ? composite()->name : name_of(op());
}

void extend_dependences(const Program& program, std::vector<Dependence>& known) {
  while (known.size() < program.values.size()) {
    const auto& source = program.values[known.size()].source;
    Dependence dependence = std::holds_alternative<Value::Input>(source) ? Dependence::Data
                            : std::holds_alternative<Tensor>(source)     ? Dependence::Nothing
                                                                         : Dependence::Extents;
    if (const Operation* writer = program.writer_of(known.size())) {
      if (writer->symbolic_op().is_fixed()) dependence = Dependence::Nothing;
      for (const int operand : writer->operands) dependence = std::max(dependence, known[operand]);
    }
    known.push_back(dependence);
  }
}

std::vector<Dependence> dependences_in(const Program& program) {
  std::vector<Dependence> all;
  extend_dependences(program, all);
  return all;
}

Program part_behind(const Program& program, std::vector<int> values) {
  std::map<int, int> places;
  for (std::vector<int> pending = values; !pending.empty();) {
    const int value = pending.back();
    pending.pop_back();
    const Operation* writer = program.writer_of(value);
    if (!places.try_emplace(value).second || writer == nullptr) continue;
    pending.insert(pending.end(), writer->operands.begin(), writer->operands.end());
  }
  Program part{.outputs = std::move(values)};
  for (auto& [value, place] : places) {
    place = static_cast<int>(part.values.size());
    part.values.push_back(program.values[value]);
    const Operation* writer = program.writer_of(value);
    if (writer == nullptr) continue;
    part.values.back().source = Value::Result{static_cast<int>(part.operations.size())};
    Operation& copy = part.operations.emplace_back(*writer);
    for (int& operand : copy.operands) operand = places.at(operand);
    copy.results = {place};
  }
  for (int& output : part.outputs) output = places.at(output);
  return part;
}

bool is_always_view(const Operator& op) {
  return is_view_operator(op) && !std::holds_alternative<Reshape>(op);
}

}  // namespace tercet
