// A step of a recurrence, for some rows and one block of units: the gates' sums, and from them the
// new states.
#pragma once

#include <array>
#include <optional>

#include "neon/map/evaluator.hpp"
#include "neon/recurrence/gate_weights.hpp"

namespace tercet::neon::recurrence {

/// All units of a row finish a phase before any starts the next.
enum class Phase : std::uint8_t {
  Reset,  ///< Only for Cell::Gru. It writes the rows for the candidate to the workspace.
  Update,
};

/// What the kernels of one routine share.
struct StepPlan {
  StepPlan(const Recurrence& op, const KernelSpec& spec);

  /// The workspace has the rows of Phase::Reset, and then the weights unless they are a constant.
  std::size_t packed_at() const;
  std::size_t workspace_bytes() const;

  Cell cell;
  RecurrenceShape shape;
  std::vector<View> inputs;
  View output;
  std::int64_t size;
  GateWeights weights;
  bool has_constant_weights;
  std::optional<MapPlan> reset_hidden;
  std::optional<MapPlan> new_cell;
  std::optional<MapPlan> new_hidden;

  // In a kernel's scratch memory.
  std::int64_t tile_bytes;  ///< Of a chunk of rows by a block of units.
  std::int64_t tiles_at = 0;
  std::array<std::int64_t, 3> evaluators_at{};
  std::size_t scratch_bytes = 0;
};

/// One thread's use of a plan.
class Stepper {
 public:
  Stepper(const StepPlan& plan, const Bindings& bindings, std::byte* scratch);

  void run(std::int64_t step, Phase phase, Range rows, Range blocks);

 private:
  struct Tile {
    std::int64_t step;
    Range rows;
    std::int64_t block;
    Range units;
  };

  void reset(const Tile& tile);
  void update(const Tile& tile);
  void add_up(const Tile& tile, int gate);
  void fetch_fed(const Tile& tile, int gate, int to);
  void fetch_extra(const Tile& tile, int row, int to);
  void stage(const std::byte* from, std::int64_t row_stride, std::int64_t unit_stride,
             const Tile& tile, int to);
  void evaluate(Evaluator& evaluator, const Tile& tile, std::byte* to);
  void keep_finished_rows(const Tile& tile);

  const std::byte* element(int input, const Dims& index) const;
  std::byte* state(int number, std::int64_t time, std::int64_t row, std::int64_t unit) const;
  std::byte* reset_row(std::int64_t row, std::int64_t unit) const;
  std::byte* staged(int input) const { return tiles_ + input * plan_.tile_bytes; }

  const StepPlan& plan_;
  const Bindings& bindings_;
  std::byte* tiles_;
  const std::byte* packed_;
  std::optional<Evaluator> reset_hidden_;
  std::optional<Evaluator> new_cell_;
  std::optional<Evaluator> new_hidden_;
};

}  // namespace tercet::neon::recurrence
