// Runs a MapProgram over one tile after another. Tiles are small enough for all the values in
// between to stay in L1. What is contiguous within a tile, or has long rows, is used where it lies.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/backend.hpp"
#include "neon/boxes.hpp"
#include "neon/map/program.hpp"

namespace tercet::neon {

inline constexpr std::int64_t kSmallestMapTile = 256;

struct MapPlan {
  /// `spec` gives the views. `takes_runs` promises that only row-major runs of the shape are asked
  /// for, and that they go to the spec's output.
  MapPlan(const Expression& expression, const KernelSpec& spec, bool takes_runs);

  std::size_t scratch_bytes() const;
  std::int64_t result_size() const { return program.steps.back().element_size; }

  /// If some view strides along the last axis but is contiguous along another, that other axis.
  std::optional<int> transposed;
  bool streams_output;  ///< Results go from a slot to the output by stream_bytes().
  MapProgram program;
  std::vector<int> varying;   ///< The steps that are Sources, and not uniform.
  std::vector<int> computed;  ///< The steps that are not Sources.
  std::int64_t capacity;      ///< The most elements in a tile.
  std::int64_t slot_bytes;
};

/// One thread's use of a plan.
class Evaluator {
 public:
  /// No tile will have more than `most_elements`.
  Evaluator(const MapPlan& plan, std::span<const BufferPtr> inputs, std::int64_t most_elements,
            std::byte* scratch);

  /// From now on, element `offset` of the view of Input `input` lies at `data`.
  void rebind(int input, const std::byte* data, std::int64_t offset);

  /// Writes the results for `box`, the first of them at `to`. `strides` are in elements.
  void evaluate(const Box& box, std::byte* to, const Dims& strides);

  /// The same, with less to work out, for `count` adjacent elements. Those of Input i lie at
  /// `inputs[i]`.
  void evaluate_run(std::span<const std::byte* const> inputs, std::byte* to, std::int64_t count);
  bool takes_run(std::int64_t count) const {
    return count <= plan_.capacity && !plan_.computed.empty();
  }

  /// The state of a Step.
  struct Value {
    const std::byte* at(std::int64_t row, std::int64_t column) const {
      return data + (row * row_step + column * column_step);
    }

    const std::byte* data = nullptr;  ///< Its elements for the current tile.
    std::int64_t row_step = 0;  ///< In bytes. Both are 0 for a slot that holds a piece at a time.
    std::int64_t column_step = 0;
    bool is_given = false;              ///< By rebind(), and so fresh in the cache.
    bool streams = false;               ///< Its data comes from memory, and is worth prefetching.
    const std::byte* origin = nullptr;  ///< Of a Source: element zero is `offset` elements on.
    std::int64_t offset = 0;
    const std::byte* staged = nullptr;  ///< Of a Source: the start of the tile that its slot holds.
  };

 private:
  bool evaluate_unstaged(const Box& box, std::byte* to, const Dims& strides);
  void evaluate_tile(const Box& tile, std::byte* to, const Dims& strides);
  bool locate(const Box& box, std::size_t source);
  void stage(const Box& tile, std::size_t source);
  void compute_rows(const Dims& extents, std::byte* to, std::int64_t pitch) const;
  void compute_piece(std::int64_t row, std::int64_t column, std::byte* to,
                     std::int64_t count) const;

  std::byte* slot(const Step& step) const { return scratch_ + step.slot * plan_.slot_bytes; }
  const Dims& strides_of(std::size_t source) const;
  const std::byte* start_of(const Box& tile, std::size_t source) const;

  const MapPlan& plan_;
  std::span<const Step> steps_;
  std::byte* scratch_;
  Value* values_;
  Dims staged_extents_;
};

}  // namespace tercet::neon
