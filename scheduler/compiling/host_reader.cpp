#include "scheduler/compiling/host_reader.hpp"

#include <algorithm>
#include <climits>

#include "core/operators/definition.hpp"

namespace tercet {

int HostReader::first_work_behind(const Program& program, int value) const {
  const Operation* writer = program.writer_of(value);
  if (writer == nullptr || dependences_[value] != Dependence::Data) return INT_MAX;
  int first = INT_MAX;
  bool is_work = graph_.node(writer->node).role == Operation::Role::Counts;
  for (const int operand : writer->operands) {
    first = std::min(first, first_work_[operand]);
    is_work |= !is_small(program.values[operand].info);
  }
  return is_work && !is_view_operator(writer->op()) ? std::min(first, value) : first;
}

Dependence HostReader::expect_readable(const Program& program, int value) {
  extend_dependences(program, dependences_);
  while (std::ssize(first_work_) <= value)
    first_work_.push_back(first_work_behind(program, static_cast<int>(first_work_.size())));
  if (first_work_[value] < first_value_of_node_) throw ReadMustWait(value);
  return dependences_[value];
}

Tensor HostReader::read(const Program& program, int value) {
  const Dependence dependence = expect_readable(program, value);
  Tensor& contents = contents_[value];
  if (contents.defined()) return contents;
  contents = host_.read(program, value);
  if (dependence != Dependence::Nothing) {
    values_read_.push_back(value);
    reads_.push_back({symbols_.size(), {}, contents});
  }
  return contents;
}

std::vector<Extent> HostReader::read_extents(const Program& program, int value) {
  const Dependence dependence = expect_readable(program, value);
  if (const auto known = extents_.find(value); known != extents_.end()) return known->second;
  std::vector<Extent> extents = integers_in(host_.value_of(program, value));
  if (dependence != Dependence::Nothing) {
    const int formulas_before = symbols_.size();
    for (Extent& extent : extents) extent = symbols_.add_symbol(extent.example());
    values_read_.push_back(value);
    reads_.push_back({formulas_before, extents, {}});
  }
  return extents_[value] = std::move(extents);
}

HostReads HostReader::reads_of(const Program& program) const {
  const auto is_data = [this](int value) { return dependences_[value] == Dependence::Data; };
  return {part_behind(program, values_read_), reads_, std::ranges::any_of(values_read_, is_data)};
}

}  // namespace tercet
