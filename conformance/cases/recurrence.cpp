// The steps of recurrent layers.
#include <limits>

#include "conformance/cases/case_list.hpp"
#include "core/kernels/recurrent_step.hpp"

namespace tercet::conformance {
namespace {

using enum DataType;

constexpr GateFunction kSigmoidGate{.activation = ActivationOp::Sigmoid};
constexpr GateFunction kTanhGate{.activation = ActivationOp::Tanh};

Recurrence usual(Cell cell) {
  return {cell, {cell == Cell::Plain ? kTanhGate : kSigmoidGate, kTanhGate, kTanhGate}};
}

struct Sequence {
  std::int64_t steps = 5;
  std::int64_t rows = 2;
  std::int64_t units = 19;
  bool has_lengths = false;
  DataType type = Float;
  Spacing spacing = Spacing::Dense;
  Fill fed = between(-2, 2);
};

// The weights are small enough for errors to die away, which the reference's bounds need.
Case case_of(const Recurrence& op, const Sequence& sequence) {
  const auto& [steps, rows, units, has_lengths, type, spacing, fed] = sequence;
  const std::int64_t width = gate_count(op.cell) * units;
  const double most = 1.5 / static_cast<double>(std::max<std::int64_t>(units, 2));
  std::vector<Input> inputs{{{type, {steps, rows, width}}, fed, spacing},
                            {{type, {units, width}}, between(-most, most), spacing},
                            {{type, {state_count(op.cell), rows, units}}, between(-1, 1), spacing}};
  if (extra_rows(op) > 0)
    inputs.push_back({{type, {extra_rows(op), units}}, between(-1, 1), spacing});
  if (has_lengths) inputs.push_back({{Bool, {steps, rows}}, conditions(), spacing});
  return {.name{}, .op = op, .inputs = std::move(inputs)};
}

}  // namespace

void add_recurrence_cases(CaseList& list) {
  const auto add = [&](std::string_view label, const Recurrence& op, const Sequence& sequence) {
    list.add(case_of(op, sequence), label);
  };
  for (const auto& [name, cell] : {std::pair{"plain", Cell::Plain},
                                   {"gru", Cell::Gru},
                                   {"gru_reset_late", Cell::GruResetLate},
                                   {"lstm", Cell::Lstm}}) {
    const auto add_own = [&](std::string_view label, const Sequence& sequence) {
      add(fmt::format("{}_{}", name, label), usual(cell), sequence);
    };
    add_own("batch", {});
    add_own("one_row", {.rows = 1, .units = 75});
    add_own("several_chunks_of_rows", {.steps = 2, .rows = 37, .units = 5});
    add_own("batch", {.type = Double});
  }
  const Recurrence lstm = usual(Cell::Lstm);
  add("no_steps", lstm, {.steps = 0});
  add("one_unit", lstm, {.rows = 1, .units = 1});
  add("many_steps", lstm, {.steps = 131, .rows = 1, .units = 3});
  add("one_row", lstm, {.rows = 1, .units = 35, .type = Double});
  add("several_blocks", lstm, {.steps = 2, .rows = 1, .units = 131});
  add("steps_shared_by_units", usual(Cell::Gru), {.steps = 2, .units = 213});
  add("nan_spoils_only_its_row", lstm,
      {.fed = planted(between(-2, 2), from_real(Float, std::numeric_limits<double>::quiet_NaN()),
                      {160})});
  add("gru_with_lengths", usual(Cell::GruResetLate), {.rows = 3, .has_lengths = true});

  const Recurrence everything{Cell::LstmWithOneGate,
                              {GateFunction{true, ActivationOp::HardSigmoid, 0.25F, 0.5F},
                               {.activation = ActivationOp::Softsign, .before = 2, .after = 0.5F},
                               {.has_activation = false, .after = 0.5F, .shift = 0.125F}},
                              1.5F,
                              true};
  for (const Spacing spacing : kViewSpacings)
    add(label_of(spacing), everything,
        {.steps = 3, .rows = 3, .units = 7, .has_lengths = true, .spacing = spacing});
  Recurrence peeping = lstm;
  peeping.has_peepholes = true;
  add("peepholes", peeping, {});
}

}  // namespace tercet::conformance
