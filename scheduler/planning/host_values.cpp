#include "scheduler/planning/host_values.hpp"

#include <algorithm>
#include <set>

#include "scheduler/direct.hpp"

namespace tercet {

Tensor HostValues::read(std::span<const TapeEntry> entries, int entry) {
  return packed_copy(value_of(entries, entry));
}

const Tensor& HostValues::value_of(std::span<const TapeEntry> entries, int entry) {
  std::set<int> missing;  // In tape order, which puts operands first.
  for (std::vector<int> pending{entry}; !pending.empty();) {
    const int next = pending.back();
    pending.pop_back();
    if (known_.contains(next) || !missing.insert(next).second) continue;
    if (const auto* call = std::get_if<TapeEntry::Call>(&entries[next].source)) {
      pending.insert(pending.end(), call->operands.begin(), call->operands.end());
    }
  }
  for (const int next : missing) known_.emplace(next, compute(entries[next]));
  return known_.at(entry);
}

Tensor HostValues::compute(const TapeEntry& entry) {
  if (const auto* input = std::get_if<TapeEntry::Input>(&entry.source)) {
    if (input->number >= std::ssize(inputs_) || !inputs_[input->number].defined())
      throw NeedsInputValues();
    return transfer(inputs_[input->number], cpu_);
  }
  if (const auto* constant = std::get_if<Tensor>(&entry.source)) return transfer(*constant, cpu_);
  const auto& call = std::get<TapeEntry::Call>(entry.source);
  std::vector<Tensor> operands;
  operands.reserve(call.operands.size());
  for (const int operand : call.operands) operands.push_back(known_.at(operand));
  return execute(call.op, operands, {}, cpu_);
}

bool reads_hold(std::span<const TapeEntry> entries, std::span<const HostRead> reads,
                std::span<const Tensor> inputs, const BackendPtr& cpu) {
  // In order, because the entries behind a read are meaningful only if the earlier reads hold.
  HostValues values(inputs, cpu);
  return std::all_of(reads.begin(), reads.end(), [&](const HostRead& read) {
    return same_contents(values.read(entries, read.entry), read.value);
  });
}

}  // namespace tercet
