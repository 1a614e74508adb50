// What the families that work on whole rows share: the host's side of rows/items.shader and
// rows/view.shader. Rows, and the terms of a row, are numbered in row-major order.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "shaders/families.hpp"

namespace tercet::shaders {

/// Invocations that keep every core of a large Mali busy.
inline constexpr std::int64_t kFullOccupancy = 8192;

/// How many elements of `type` a row may span, and still be bound with some of its neighbours.
std::int64_t bindable_elements(DataType type, const GpuLimits& limits);

/// Room at the end of the plan's workspace.
Operand reserve(PassPlan& plan, const TensorInfo& info);

/// A view whose last axes make its rows.
class RowView {
 public:
  RowView(Operand whole, int term_rank);

  DataType type() const { return whole_.view.type; }
  std::int64_t rows() const { return whole_.view.shape.slice(0, kept_rank_).product(); }
  std::int64_t length() const { return whole_.view.size() / rows(); }

  /// Whether packets are better filled from four rows than from one.
  bool prefers_across() const;
  /// The most consecutive terms of a row that one binding holds.
  std::int64_t bindable_terms(const GpuLimits& limits) const;

  /// Binds a part as the launch's next buffer, `name`, with the parameters of rows/view.shader.
  void add_to(ShaderLaunch& launch, const std::string& name, Range rows, Range terms) const;

 private:
  Operand whole_;
  int kept_rank_;
};

/// The part of a pass that one dispatch does.
struct RowPart {
  Range rows;
  Range chunks;
  Range terms;
};

/// Items of one chunk each, of one row or across four, and a team of invocations for each item.
struct RowWork {
  std::int64_t chunks() const;
  std::int64_t lines() const;

  /// `describe` adds the operands, and the family's parameters.
  Pass make(Shader shader, double operations_per_term,
            const std::function<void(ShaderLaunch&, const RowPart&)>& describe,
            const GpuLimits& limits) const;

  std::int64_t rows = 1;
  std::int64_t length = 1;
  bool is_across = false;
  std::int64_t chunk_length = 1;
  int team_shift = 0;
};

}  // namespace tercet::shaders
