#include "scheduler/compiling/host_values.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "core/base/fail.hpp"
#include "scheduler/direct.hpp"

namespace tercet {
namespace {

// `known` has the operands.
template <class Known>
Tensor compute_on_host(const Program& program, int value, const Known& known,
                       std::span<const Tensor> inputs, const ExtentValues& extents,
                       const BackendPtr& cpu) {
  if (const auto* input = std::get_if<Value::Input>(&program.values[value].source)) {
    if (input->number >= std::ssize(inputs) || !inputs[input->number].defined())
      throw NeedsInputValues();
    return transfer(inputs[input->number], cpu);
  }
  const Operation* writer = program.writer_of(value);
  if (writer == nullptr) return source_on_host(program.values[value], extents, cpu);
  std::vector<Tensor> operands;
  operands.reserve(writer->operands.size());
  for (const int operand : writer->operands) operands.push_back(known.at(operand));
  return execute(writer->symbolic_op().at(extents), operands, {}, cpu);
}

}  // namespace

Tensor source_on_host(const Value& value, const ExtentValues& extents, const BackendPtr& cpu) {
  if (const auto* constant = std::get_if<Tensor>(&value.source)) return transfer(*constant, cpu);
  const TensorInfo info = extents(value.info);
  if (const auto* list = std::get_if<Value::ExtentList>(&value.source))
    return ExtentTensor{info, list->elements}.at(extents, cpu);
  Tensor numbers = allocate_tensor(info, cpu);
  auto* const first = reinterpret_cast<std::int64_t*>(Internal::state(numbers).buffer->host_data());
  std::iota(first, first + numbers.size(), std::int64_t{0});
  return numbers;
}

Tensor HostValues::read(const Program& program, int value) {
  return packed_copy(value_of(program, value));
}

const Tensor& HostValues::value_of(const Program& program, int value) {
  std::set<int> missing;  // In the program's order, which puts operands first.
  for (std::vector<int> pending{value}; !pending.empty();) {
    const int next = pending.back();
    pending.pop_back();
    if (known_.contains(next) || !missing.insert(next).second) continue;
    if (const Operation* writer = program.writer_of(next))
      pending.insert(pending.end(), writer->operands.begin(), writer->operands.end());
  }
  const ExtentValues example;
  for (const int next : missing) {
    known_.emplace(next, compute_on_host(program, next, known_, inputs_,
                                         extents_ != nullptr ? *extents_ : example, cpu_));
  }
  return known_.at(value);
}

std::vector<Tensor> run_on_host(const Program& program, std::span<const Tensor> inputs,
                                const ExtentValues& extents, const GraphState& graph,
                                const BackendPtr& cpu) {
  std::vector<int> readers_left(program.values.size());
  for (const int output : program.outputs) ++readers_left[output];
  for (const Operation& operation : program.operations) {
    for (const int operand : operation.operands) ++readers_left[operand];
  }
  std::vector<Tensor> values(program.values.size());
  for (int value = 0; value < std::ssize(values); ++value) {
    const Operation* writer = program.writer_of(value);
    const auto compute = [&] {
      return compute_on_host(program, value, values, inputs, extents, cpu);
    };
    if (writer == nullptr) {
      values[value] = compute();
      continue;
    }
    values[value] = in_context([&] { return graph.describe(writer->node); }, compute);
    for (const int operand : writer->operands) {
      if (--readers_left[operand] == 0) values[operand] = {};
    }
  }
  std::vector<Tensor> outputs;
  outputs.reserve(program.outputs.size());
  for (const int output : program.outputs) {
    const Operation* writer = program.writer_of(output);
    const bool is_own = writer != nullptr && !is_view_operator(writer->op());
    outputs.push_back(is_own ? values[output] : packed_copy(values[output]));
  }
  return outputs;
}

}  // namespace tercet
