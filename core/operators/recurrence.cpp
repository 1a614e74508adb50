#include "core/base/fail.hpp"
#include "core/kernels/recurrent_step.hpp"
#include "core/operators/families.hpp"

namespace tercet::operators {
namespace {

constexpr int kFirstStatesInput = 2;

}  // namespace

SymbolicInfo infer(const Recurrence& op, Infos inputs) {
  const std::size_t required = kFirstStatesInput + (extra_rows(op) > 0 ? 2 : 1);
  expect_input_count(inputs, required, required + 1);
  const SymbolicInfo& fed = inputs[kFedInput];
  const SymbolicInfo& weights = inputs[kRecurrentWeightsInput];
  expect_type("fed", fed.type, {DataType::Float, DataType::Double});
  if (fed.shape.size() != 3 || weights.shape.size() != 2)
    reject("fed has shape {} and weights {}; their ranks must be 3 and 2", fed.shape,
           weights.shape);
  if (op.has_peepholes && state_count(op.cell) == 1) reject("only an LSTM has peepholes");

  const auto expect = [](std::string_view name, const SymbolicInfo& given,
                         const SymbolicInfo& wanted) {
    if (given != wanted) reject("{} is {}; it must be {}", name, given, wanted);
  };
  const Extent steps = fed.shape[0];
  const Extent rows = fed.shape[1];
  const Extent units = weights.shape[0];
  const Extent width = gate_count(op.cell) * units;
  expect("fed", fed, {fed.type, {steps, rows, width}});
  expect("weights", weights, {fed.type, {units, width}});
  expect("first", inputs[kFirstStatesInput], {fed.type, {state_count(op.cell), rows, units}});
  if (extra_rows(op) > 0)
    expect("extras", inputs[required - 1], {fed.type, {extra_rows(op), units}});
  if (inputs.size() > required) expect("live", inputs.back(), {DataType::Bool, {steps, rows}});
  return {fed.type, {state_count(op.cell), steps + 1, rows, units}};
}

Launches lower(const Recurrence& op, Views inputs, const View& output) {
  const View& first = inputs[kFirstStatesInput];
  const View start{output.type,
                   first.shape,
                   {output.strides[0], output.strides[2], output.strides[3]},
                   output.offset};
  Launches launches = only(copy_launch(first, kFirstStatesInput, start));
  if (output.shape[1] == 1) return launches;
  Launch& steps = launches.emplace_back(Launch{{RecurrencePrimitive{op}, {}, output}, {}});
  for (int input = 0; input < std::ssize(inputs); ++input) {
    if (input == kFirstStatesInput) continue;
    steps.spec.inputs.push_back(inputs[input]);
    steps.sources.push_back(input);
  }
  return launches;
}

}  // namespace tercet::operators
