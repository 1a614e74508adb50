#include "scheduler/fusion/grouping.hpp"

#include <algorithm>

#include "core/operators/definition.hpp"

namespace tercet {
namespace {

// What is known of a value's readers.
struct Readers {
  static constexpr int kNone = -1;
  static constexpr int kNeedMemory = -2;
  static constexpr int kSeveralKernels = -3;  // Each of which could compute the value itself.

  int kernel = kNone;         // The value whose kernel they all belong to.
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
bool widens(const Program& program, const Operation& call) {
  const DataType from = program.values[call.operands[0]].info.type;
  if (std::holds_alternative<Dequantize>(call.op())) return size_of(from) == 1;
  return call.op() == Operator(Cast{DataType::Float}) && kHalfFloats.contains(from);
}

// The Quantizes of an integer product's own sums.
std::vector<bool> find_requantizations(const Program& program) {
  std::vector<bool> has_sums(program.values.size());
  std::vector<bool> found(program.values.size());
  for (std::size_t value = 0; value < found.size(); ++value) {
    const Operation* call = program.writer_of(value);
    if (call == nullptr) continue;
    if (is_elementwise(call->op()) || is_view_operator(call->op())) {
      (std::holds_alternative<Quantize>(call->op()) ? found : has_sums)[value] =
          std::ranges::any_of(call->operands,
                              [&](int operand) -> bool { return has_sums[operand]; });
    } else {
      has_sums[value] = program.values[value].info.type == DataType::Int32 &&
                        (std::holds_alternative<IntegerMatMul>(call->op()) ||
                         std::holds_alternative<IntegerConvolution>(call->op()) ||
                         std::holds_alternative<BlockedConvolution>(call->op()));
    }
  }
  return found;
}

}  // namespace

bool is_reduction(const Operator& op) {
  return std::holds_alternative<Reduce>(op) || std::holds_alternative<ArgMinMaxDescriptor>(op);
}

std::vector<Materialization> decide_materialization(const Program& program) {
  std::vector<Readers> readers(program.values.size());
  for (const int output : program.outputs) readers[output].add(Readers::kNeedMemory);

  const std::vector<bool> requantizes = find_requantizations(program);
  std::vector<bool> has_product(readers.size());
  std::vector<Materialization> materializations(readers.size(), Materialization::Dead);
  for (int value = static_cast<int>(materializations.size()) - 1; value >= 0; --value) {
    const Readers& own = readers[value];
    if (own.kernel == Readers::kNone) continue;
    materializations[value] = Materialization::Stored;
    const Operation* call = program.writer_of(value);
    if (call == nullptr) continue;

    const bool is_view = is_view_operator(call->op());
    // Several kernels can each read a transposed value where it lies, with no pass to turn it.
    const bool is_shared_turn =
        own.kernel == Readers::kSeveralKernels && std::holds_alternative<Transpose>(call->op());
    const bool joins_chain =
        is_view ? (!own.mind_strides && !is_shared_turn) || keeps_row_major_order(call->op())
                : is_elementwise(call->op());
    if (own.kernel == Readers::kSeveralKernels && widens(program, *call)) {
      materializations[value] = Materialization::Deferred;
      for (const int operand : call->operands) readers[operand].add(Readers::kNeedMemory);
      continue;
    }
    if (joins_chain && own.kernel >= 0) materializations[value] = Materialization::Deferred;
    // A map joins one product at most, and a reduction none. Others store bytes, not their sums.
    if (requantizes[value] && own.kernel >= 0) {
      if (has_product[own.kernel] || is_reduction(program.writer_of(own.kernel)->op()))
        materializations[value] = Materialization::Stored;
      has_product[own.kernel] = true;
    }
    const int kernel = materializations[value] == Materialization::Deferred ? own.kernel
                       : joins_chain || is_reduction(call->op())            ? value
                                                                            : Readers::kNeedMemory;
    for (const int operand : call->operands) {
      readers[operand].add(kernel);
      readers[operand].mind_strides |= is_view ? own.mind_strides : !is_elementwise(call->op());
    }
  }
  return materializations;
}

}  // namespace tercet
