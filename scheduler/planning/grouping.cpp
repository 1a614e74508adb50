#include "scheduler/planning/grouping.hpp"

#include "core/operators/definition.hpp"

namespace tercet {
namespace {

// What is known of an entry's readers.
struct Readers {
  static constexpr int kNone = -1;
  static constexpr int kNeedMemory = -2;
  static constexpr int kSeveralKernels = -3;  // Each of which could compute the entry itself.

  int kernel = kNone;         // The entry whose kernel they all belong to.
  bool mind_strides = false;  // The order of a sum, and so its bits, follows its input's strides.

  void add(int reader_kernel) {
    const bool needs_memory = kernel == kNeedMemory || reader_kernel == kNeedMemory;
    kernel = kernel == kNone || kernel == reader_kernel ? reader_kernel
             : needs_memory                             ? kNeedMemory
                                                        : kSeveralKernels;
  }
};

bool keeps_row_major_order(const Operator& op) {
  return std::holds_alternative<Reshape>(op) || std::holds_alternative<Squeeze>(op) ||
         std::holds_alternative<Unsqueeze>(op);
}

// Reading the narrow value in each kernel moves fewer bytes than storing the wide one.
bool widens_half_float(const Program& program, const TapeEntry::Call& call) {
  return call.op == Operator(Cast{DataType::Float}) &&
         kHalfFloats.contains(program.entries[call.operands[0]].info.type);
}

}  // namespace

bool is_reduction(const Operator& op) {
  return std::holds_alternative<Reduce>(op) || std::holds_alternative<ArgMinMaxDescriptor>(op);
}

std::vector<Fate> decide_fates(const Program& program) {
  std::vector<Readers> readers(program.entries.size());
  for (const int output : program.outputs) readers[output].add(Readers::kNeedMemory);

  std::vector<Fate> fates(readers.size(), Fate::Dead);
  for (int entry = static_cast<int>(fates.size()) - 1; entry >= 0; --entry) {
    const Readers& own = readers[entry];
    if (own.kernel == Readers::kNone) continue;
    fates[entry] = Fate::Stored;
    const TapeEntry::Call* call = program.call_at(entry);
    if (call == nullptr) continue;

    const bool is_view = is_view_operator(call->op);
    const bool joins_chain =
        is_view ? !own.mind_strides || keeps_row_major_order(call->op) : is_elementwise(call->op);
    if (own.kernel == Readers::kSeveralKernels && widens_half_float(program, *call)) {
      fates[entry] = Fate::Deferred;
      readers[call->operands[0]].add(Readers::kNeedMemory);
      continue;
    }
    if (joins_chain && own.kernel >= 0) fates[entry] = Fate::Deferred;
    const int kernel = fates[entry] == Fate::Deferred          ? own.kernel
                       : joins_chain || is_reduction(call->op) ? entry
                                                               : Readers::kNeedMemory;
    for (const int operand : call->operands) {
      readers[operand].add(kernel);
      readers[operand].mind_strides |= is_view ? own.mind_strides : !is_elementwise(call->op);
    }
  }
  return fates;
}

}  // namespace tercet
