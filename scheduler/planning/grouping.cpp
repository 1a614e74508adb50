#include "scheduler/planning/grouping.hpp"

#include <algorithm>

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
bool widens(const Program& program, const TapeEntry::Call& call) {
  const DataType from = program.entries[call.operands[0]].info.type;
  if (std::holds_alternative<Dequantize>(call.op)) return size_of(from) == 1;
  return call.op == Operator(Cast{DataType::Float}) && kHalfFloats.contains(from);
}

// The Quantizes of an integer product's own sums.
std::vector<bool> find_requantizations(const Program& program) {
  std::vector<bool> has_sums(program.entries.size());
  std::vector<bool> found(program.entries.size());
  for (std::size_t entry = 0; entry < found.size(); ++entry) {
    const TapeEntry::Call* call = program.call_at(entry);
    if (call == nullptr) continue;
    if (is_elementwise(call->op) || is_view_operator(call->op)) {
      (std::holds_alternative<Quantize>(call->op) ? found : has_sums)[entry] = std::ranges::any_of(
          call->operands, [&](int operand) -> bool { return has_sums[operand]; });
    } else {
      has_sums[entry] = program.entries[entry].info.type == DataType::Int32 &&
                        (std::holds_alternative<IntegerMatMul>(call->op) ||
                         std::holds_alternative<IntegerConvolution>(call->op) ||
                         std::holds_alternative<BlockedConvolution>(call->op));
    }
  }
  return found;
}

}  // namespace

bool is_reduction(const Operator& op) {
  return std::holds_alternative<Reduce>(op) || std::holds_alternative<ArgMinMaxDescriptor>(op);
}

std::vector<Fate> decide_fates(const Program& program) {
  std::vector<Readers> readers(program.entries.size());
  for (const int output : program.outputs) readers[output].add(Readers::kNeedMemory);

  const std::vector<bool> requantizes = find_requantizations(program);
  std::vector<bool> has_product(readers.size());
  std::vector<Fate> fates(readers.size(), Fate::Dead);
  for (int entry = static_cast<int>(fates.size()) - 1; entry >= 0; --entry) {
    const Readers& own = readers[entry];
    if (own.kernel == Readers::kNone) continue;
    fates[entry] = Fate::Stored;
    const TapeEntry::Call* call = program.call_at(entry);
    if (call == nullptr) continue;

    const bool is_view = is_view_operator(call->op);
    // Several kernels can each read a transposed value where it lies, with no pass to turn it.
    const bool is_shared_turn =
        own.kernel == Readers::kSeveralKernels && std::holds_alternative<Transpose>(call->op);
    const bool joins_chain =
        is_view ? (!own.mind_strides && !is_shared_turn) || keeps_row_major_order(call->op)
                : is_elementwise(call->op);
    if (own.kernel == Readers::kSeveralKernels && widens(program, *call)) {
      fates[entry] = Fate::Deferred;
      for (const int operand : call->operands) readers[operand].add(Readers::kNeedMemory);
      continue;
    }
    if (joins_chain && own.kernel >= 0) fates[entry] = Fate::Deferred;
    // A map joins one product at most, and a reduction none. Others store bytes, not their sums.
    if (requantizes[entry] && own.kernel >= 0) {
      if (has_product[own.kernel] || is_reduction(program.call_at(own.kernel)->op))
        fates[entry] = Fate::Stored;
      has_product[own.kernel] = true;
    }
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
