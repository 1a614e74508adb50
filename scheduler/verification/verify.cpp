#include "scheduler/verification/verify.hpp"

#include "core/base/fail.hpp"
#include "scheduler/compiling/host_values.hpp"
#include "scheduler/direct.hpp"
#include "scheduler/fusion/grouping.hpp"
#include "scheduler/running/interrupts.hpp"
#include "scheduler/running/ports.hpp"
#include "scheduler/verification/agreement.hpp"

namespace tercet {
namespace {

// The same view of a copy of the tensor's whole buffer. Strides are kept, because a sum's order
// follows them.
Tensor on_gpu(const Tensor& tensor, const BackendPtr& gpu) {
  const TensorState& state = Internal::state(tensor);
  return Internal::tensor(
      {state.view, gpu, copy_across({*state.backend, state.buffer}, state.buffer->size(), *gpu)});
}

bool runs_on(const Backend& gpu, const AvoidedKernels& avoided, const Operator& op,
             std::span<const Tensor> operands, const TensorInfo& result) {
  std::vector<View> views;
  views.reserve(operands.size());
  for (const Tensor& operand : operands) views.push_back(Internal::state(operand).view);
  if (output_as_view(op, views[0])) return false;
  return avoided
      .support(gpu, views, View::dense(result), lower_operator(op, views, View::dense(result)))
      .ok();
}

Tensor checked_call(int node, const Operator& op, std::span<const Tensor> operands,
                    const TensorInfo& info, const Targets& targets, const PlacementPolicy& policy) {
  const auto pin = policy.pins.find(node);
  if ((pin != policy.pins.end() && pin->second == kHost) ||
      !runs_on(*targets.device, policy.avoided, op, operands, info))
    return execute(op, operands, {}, targets.cpu);
  std::vector<Tensor> moved;
  moved.reserve(operands.size());
  for (const Tensor& operand : operands) moved.push_back(on_gpu(operand, targets.device));
  Tensor result = transfer(execute(op, moved, {}, targets.cpu), targets.cpu);
  const DeviceInfo& gpu = targets.device->info();
  if (const std::string miss = disagreement(op, operands, result, gpu, targets.cpu);
      !miss.empty()) {
    fail(ErrorCode::ResultsDiffer, "{} differs from the CPU: {}", gpu.name, miss);
  }
  return result;
}

// On the CPU, with the strides that the plan reads it by.
Tensor as_planned(const Tensor& input, const Targets& targets) {
  Port port;
  const View view = planned_view(input, *targets.device);
  bind_input(port, input, view, targets.cpu);
  return Internal::tensor({view, targets.cpu, port.bound});
}

}  // namespace

std::vector<Tensor> run_verified(const GraphState& graph, const Program& program,
                                 const ExtentValues& extents, std::span<const Tensor> inputs,
                                 const Targets& targets, const PlacementPolicy& policy) {
  const std::vector<Materialization> materializations = decide_materialization(program);
  const std::vector<Dependence> dependences = dependences_in(program);
  std::vector<Tensor> values(materializations.size());
  for (std::size_t value = 0; value < values.size(); ++value) {
    if (materializations[value] == Materialization::Dead) continue;
    const Value& recorded = program.values[value];
    if (const auto* input = std::get_if<Value::Input>(&recorded.source)) {
      values[value] = as_planned(inputs[input->number], targets);
    } else if (const auto* call = program.writer_of(value)) {
      poll_interrupt_check();
      std::vector<Tensor> operands;
      operands.reserve(call->operands.size());
      for (const int operand : call->operands) operands.push_back(values[operand]);
      const Operator op = call->symbolic_op().at(extents);
      values[value] =
          in_context([&] { return graph.describe(call->node); },
                     [&] {
                       return dependences[value] == Dependence::Data
                                  ? checked_call(call->node, op, operands, extents(recorded.info),
                                                 targets, policy)
                                  : execute(op, operands, {}, targets.cpu);
                     });
    } else {
      values[value] = source_on_host(recorded, extents, targets.cpu);
    }
  }
  std::vector<Tensor> outputs;
  outputs.reserve(program.outputs.size());
  for (const int value : program.outputs) outputs.push_back(values[value]);
  return outputs;
}

void expect_same_outputs(const GraphState& graph, std::span<const int> values,
                         std::span<const Tensor> fused, std::span<const Tensor> verified,
                         const Targets& targets) {
  for (std::size_t i = 0; i < fused.size(); ++i) {
    const std::string miss = inequality(transfer(fused[i], targets.cpu), verified[i], targets.cpu);
    if (miss.empty()) continue;
    fail(ErrorCode::ResultsDiffer,
         "on {}, each operator is right by itself, but fused they change {}: {}",
         targets.device->info().name, graph.describe_value(values[i]), miss);
  }
}

}  // namespace tercet
