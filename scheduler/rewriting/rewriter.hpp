// Making a new program from an old one, call by call.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "scheduler/planning/program.hpp"

namespace tercet {

/// Entries are numbered as in the old program, and tensors belong to the new one. Whatever no
/// output needs is dropped later, so a rule may record a value just in case.
class Rewriter {
 public:
  using Call = TapeEntry::Call;
  /// Gives the new value of a call, of the same type and shape. Undefined keeps the call.
  using Rule = std::function<Tensor(int entry, const Call& call)>;

  /// `source` must outlive the rewriter.
  explicit Rewriter(const Program& source);

  /// Asks `rule` about each call in turn. What it records is labelled with that call's node.
  Program apply(const Rule& rule);

  /// The new value of an earlier entry. For a constant it is the real tensor.
  const Tensor& operator[](int entry) const { return values_[entry]; }
  std::vector<Tensor> operands_of(const Call& call) const;

  /// Whether an entry derives from constants alone. If so, it costs nothing at run time.
  bool is_constant(int entry) const { return is_constant_[entry]; }

  /// A real CPU tensor among the operands becomes a constant.
  Tensor record(const Operator& op, const std::vector<Tensor>& operands);

 private:
  const Program& source_;
  std::shared_ptr<Tape> tape_;
  std::vector<Tensor> values_;
  std::vector<bool> is_constant_;
};

/// For each entry, whether it derives from constants alone.
std::vector<bool> constant_entries(const Program& program);

/// Whether any of the program's calls is of one of these operators, and is `wanted`. A pass asks
/// this first, since rewriting copies the whole program.
template <class... Ops, class Predicate>
bool has_call_of(const Program& program, const Predicate& wanted) {
  for (std::size_t entry = 0; entry < program.entries.size(); ++entry) {
    const TapeEntry::Call* call = program.call_at(entry);
    if (call != nullptr && (std::holds_alternative<Ops>(call->op) || ...) && wanted(*call))
      return true;
  }
  return false;
}

template <class... Ops>
bool has_call_of(const Program& program) {
  return has_call_of<Ops...>(program, [](const TapeEntry::Call& /*call*/) { return true; });
}

}  // namespace tercet
