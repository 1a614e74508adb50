// Reduces tiles of outputs on one thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/backend.hpp"
#include "neon/reduce/plan.hpp"

namespace tercet::neon {

/// The bytes that the partial results of `outputs` outputs take.
std::int64_t partials_bytes(const ReducePlan& plan, std::int64_t outputs);
/// The partial results that start at `memory`, which is aligned.
Partials partials_at(const ReducePlan& plan, std::int64_t outputs, std::byte* memory);

/// Each `outputs` is a box of the plan's kept axes, no larger than their tile.
class TileReducer {
 public:
  static std::size_t scratch_bytes(const ReducePlan& plan);

  TileReducer(const ReducePlan& plan, const Bindings& bindings, std::byte* scratch);

  /// Reduces one chunk of the terms. The result is valid until the next call.
  Partials reduce_chunk(const Box& outputs, std::int64_t chunk);
  /// Reduces all terms, and writes the output.
  void reduce(const Box& outputs);

  /// Merges `next` into the total, or makes it the total.
  void add_to_total(Partials next, std::int64_t count, bool is_first);
  /// Writes the total to the output.
  void write_total(const Box& outputs) { write(outputs, total_); }

 private:
  void reduce_tile(const Box& outputs, const Box& box, Partials to);
  void stage(const Box& outputs, const Box& box, Terms& terms);
  void merge(Partials into, Partials next, std::int64_t count) const;
  void write(const Box& outputs, Partials results);

  const ReducePlan& plan_;
  const std::byte* input_ = nullptr;
  std::optional<Evaluator> evaluator_;  // In place of the input, for a fused load.
  std::byte* output_;
  Partials tile_;
  Partials chunk_;
  Partials total_;
  std::byte* staging_;
};

/// Copies `count` partial results.
void copy_partials(const ReducePlan& plan, Partials from, Partials to, std::int64_t count);

}  // namespace tercet::neon
