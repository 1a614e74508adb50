// One step of a Recurrence, in the form that every back end computes.
//
// Each gate has a sum: a start, plus a row of H values times the gate's weights. The start is what
// the input adds, and the row is the hidden state, but for a GRU's candidate. Expressions then give
// the new states from the sums.
#pragma once

#include <optional>
#include <vector>

#include "core/kernels/primitive.hpp"

namespace tercet {

/// The inputs of a step's expressions.
enum StepInput : std::uint8_t {
  kSums = 0,  ///< One for each gate.
  kHidden = 4,
  kCell,
  kNewCell,
  kFedCandidate,  ///< What the input adds to the candidate, where the late bias starts its sum.
  kPeepholes,     ///< Three.
  kStepInputCount = kPeepholes + 3,
};

/// Where a Recurrence and its primitive have these inputs. The two optional ones follow.
inline constexpr int kFedInput = 0;
inline constexpr int kRecurrentWeightsInput = 1;

inline constexpr int kResetGate = 1;
inline constexpr int kGruCandidate = 2;

int gate_count(Cell cell);
int state_count(Cell cell);
/// Of the peepholes or the late bias, or 0.
int extra_rows(const Recurrence& op);

struct RecurrentStep {
  RecurrentStep(const Recurrence& op, DataType type);

  /// For Cell::Gru: the row that the candidate's weights meet. It reads the reset gate's sum.
  std::optional<Expression> reset_hidden;
  std::optional<Expression> new_cell;
  Expression new_hidden;
};

/// The extents and the optional inputs of a RecurrencePrimitive's spec.
struct RecurrenceShape {
  RecurrenceShape(const Recurrence& op, const KernelSpec& spec);

  std::int64_t steps;
  std::int64_t rows;
  std::int64_t units;
  int gates;
  std::optional<int> extras_input;
  std::optional<int> live_input;
};

}  // namespace tercet
