// The one mechanism by which the host keeps every kernel within a GPU's limits.
//
// A kernel family sees its work as a box with any number of axes, and says what it would take to
// launch any part of that box: which elements of which buffers, how many invocations, how much
// time. make_pass() halves the box until each part is within the group count, the binding range and
// the time limit. Each buffer is bound from just below the elements that the part touches, so a
// shader indexes in 32 bits whatever the tensor's size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "core/tensor/view.hpp"
#include "shaders/dialect/shader_source.hpp"
#include "shaders/driver/gpu_driver.hpp"
#include "shaders/launch/parameters.hpp"

namespace tercet::shaders {

/// The most estimated time in one dispatch or submission. The strictest Mali watchdog gives 500 ms.
inline constexpr double kMaxJobSeconds = 0.1;

struct WorkAxis {
  std::int64_t extent = 1;
  std::int64_t granule = 1;  ///< Cuts fall on multiples of this.
  /// The most of it in one dispatch, for an axis that an invocation loops over.
  std::int64_t max_count = std::numeric_limits<std::int64_t>::max();
};

struct Range {
  std::int64_t begin = 0;
  std::int64_t count = 0;
};

/// A part of the work: one range for each WorkAxis.
using Box = std::vector<Range>;

/// `view` with its leading axes cut down to `ranges`.
View within(View view, std::span<const Range> ranges);

/// Which of a run's Bindings: the number of an input, or one of those below.
using Slot = int;
inline constexpr Slot kOutputSlot = -1;
inline constexpr Slot kWorkspaceSlot = -2;
inline constexpr Slot kTableSlot = -3;  ///< See PassPlan::table.
/// Where a kernel reports a bad index. Its ticket is that of a StatusBuffer.
inline constexpr Slot kStatusSlot = -4;
inline constexpr Slot kOverflowSlot = -5;  ///< See Bindings::overflows.

constexpr bool is_only_read(Slot slot) { return slot >= 0 || slot == kTableSlot; }

struct Operand {
  Slot slot = 0;
  View view;  ///< Not empty. The shader touches only the 16-byte blocks within its footprint.
};

/// What one box takes.
struct ShaderLaunch {
  /// One for each of the shader's buffers. For a buffer `x`, the parameter `x_offset` is added: the
  /// index of the view's first element within the binding. It equals the view's own offset, modulo
  /// 16 bytes.
  std::vector<Operand> operands;
  /// The same names in the same order for every box.
  Parameters parameters;
  /// Rounded up to whole groups, so the shader must ignore the excess.
  std::int64_t invocations = 0;
  /// Rough totals, for the time estimate: scalar instructions, and bytes to and from memory.
  double operations = 0;
  double bytes = 0;
  bool is_partial = false;  ///< Whether it has only some of the terms of its sums.
};

/// On a small Mali.
double estimate_seconds(const ShaderLaunch& launch);

struct BoundRange {
  Slot slot = 0;
  std::uint64_t offset = 0;  ///< In bytes.
  std::uint64_t bytes = 0;
};

/// A dispatch that is within every limit, and lacks only its buffers.
struct Piece {
  std::vector<BoundRange> bindings;
  std::vector<std::uint32_t> parameters;
  std::uint32_t group_count = 0;
  double seconds = 0;  ///< Estimated, on a small Mali.
  bool is_partial = false;
};

/// One shader and its dispatches. Programs are cached by the shader's text, not by its name.
struct Pass {
  Shader shader;
  std::vector<Piece> pieces;
  bool ignores_overflow = false;  ///< A later pass notices one, and does without these results.
};

/// The first byte, from this one on, at which a binding may start.
std::int64_t bindable_from(std::size_t byte, const GpuLimits& limits);

/// Makes a pass that was planned for a buffer of its own use part of another, from a bindable byte.
void relocate(Pass& pass, Slot from, Slot to, std::uint64_t first_byte);

/// The most bytes that one binding may span.
std::uint64_t binding_range(const GpuLimits& limits);

/// Cuts the work into pieces, and declares the parameters in front of the shader's text.
///
/// For group count and time, it cuts the first axis that can be cut; for binding range, the one
/// that helps most. Lower parts run first, so a shader may accumulate along an axis, resuming from
/// memory where its range does not begin at 0. Throws ErrorCode::Unsupported if the shader, or a
/// box that cannot be cut, is beyond the device.
Pass make_pass(Shader shader, std::span<const WorkAxis> axes,
               const std::function<ShaderLaunch(const Box&)>& describe, const GpuLimits& limits);

}  // namespace tercet::shaders
