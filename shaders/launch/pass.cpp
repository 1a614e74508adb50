#include "shaders/launch/pass.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "core/base/fail.hpp"
#include "shaders/launch/layout.hpp"

namespace tercet::shaders {
namespace {

// Assumed of a small Mali: a fraction of the theoretical rates of a one-core G52.
constexpr double kOperationsPerSecond = 5e9;
constexpr double kBytesPerSecond = 2e9;
constexpr double kSecondsPerDispatch = 50e-6;

// Shaders hold byte offsets and invocation numbers in 31 bits.
constexpr std::uint64_t kIndexRange = std::uint64_t{1} << 31;

class Splitter {
 public:
  Splitter(Pass& pass, std::span<const WorkAxis> axes,
           const std::function<ShaderLaunch(const Box&)>& describe, const GpuLimits& limits)
      : pass_(pass), axes_(axes), describe_(describe), limits_(limits) {}

  void add_pieces(const Box& box) {
    std::optional<std::size_t> axis = overlong_axis(box);
    if (!axis) {
      ShaderLaunch launch = describe_(box);
      if (excess_bytes(launch) > 0) {
        axis = axis_that_narrows_most(box);
      } else if (is_too_much_work(launch)) {
        axis = first_axis_to_cut(box);
      } else {
        return add_piece(std::move(launch));
      }
    }
    for (const Box& half : halves(box, *axis)) add_pieces(half);
  }

 private:
  BoundRange bind(const Operand& operand) const {
    const Footprint elements = footprint(operand.view);
    const auto size = static_cast<std::int64_t>(size_of(operand.view.type));
    const std::uint64_t begin =
        elements.begin * size / limits_.binding_alignment * limits_.binding_alignment;
    const std::uint64_t end = divide_up(elements.end * size, kGpuBufferPadding) * kGpuBufferPadding;
    return {operand.slot, begin, end - begin};
  }

  std::uint64_t excess_bytes(const ShaderLaunch& launch) const {
    const std::uint64_t range = binding_range(limits_);
    std::uint64_t excess = 0;
    for (const Operand& operand : launch.operands) {
      excess += std::max(bind(operand).bytes, range) - range;
    }
    return excess;
  }

  std::int64_t group_count(const ShaderLaunch& launch) const {
    return divide_up(launch.invocations, pass_.shader.group_size);
  }

  bool is_too_much_work(const ShaderLaunch& launch) const {
    return group_count(launch) > limits_.max_group_count ||
           std::cmp_greater(launch.invocations, kIndexRange) ||
           estimate_seconds(launch) > kMaxJobSeconds;
  }

  bool can_cut(const Box& box, std::size_t axis) const {
    return box[axis].count > axes_[axis].granule;
  }

  std::array<Box, 2> halves(const Box& box, std::size_t axis) const {
    const auto [begin, count] = box[axis];
    const std::int64_t lower = divide_up(count, 2 * axes_[axis].granule) * axes_[axis].granule;
    std::array<Box, 2> parts{box, box};
    parts[0][axis] = {begin, lower};
    parts[1][axis] = {begin + lower, count - lower};
    return parts;
  }

  std::optional<std::size_t> overlong_axis(const Box& box) const {
    for (std::size_t axis = 0; axis < box.size(); ++axis) {
      if (box[axis].count > axes_[axis].max_count && can_cut(box, axis)) return axis;
    }
    return std::nullopt;
  }

  std::size_t first_axis_to_cut(const Box& box) const {
    for (std::size_t axis = 0; axis < box.size(); ++axis) {
      if (can_cut(box, axis)) return axis;
    }
    fail(ErrorCode::Unsupported, "{}: its smallest part is above the limit of {} groups or {} s",
         pass_.shader.name, limits_.max_group_count, kMaxJobSeconds);
  }

  std::size_t axis_that_narrows_most(const Box& box) const {
    std::optional<std::pair<std::uint64_t, std::size_t>> best;
    for (std::size_t axis = 0; axis < box.size(); ++axis) {
      if (!can_cut(box, axis)) continue;
      const auto [lower, upper] = halves(box, axis);
      const std::pair outcome{excess_bytes(describe_(lower)) + excess_bytes(describe_(upper)),
                              axis};
      if (!best || outcome < *best) best = outcome;
    }
    if (best) return best->second;
    fail(ErrorCode::Unsupported, "{}: its smallest part is wider than the binding range, {} bytes",
         pass_.shader.name, binding_range(limits_));
  }

  void add_piece(ShaderLaunch launch) {
    Piece piece;
    for (std::size_t i = 0; i < launch.operands.size(); ++i) {
      const View& view = launch.operands[i].view;
      const BoundRange& range = piece.bindings.emplace_back(bind(launch.operands[i]));
      const auto skipped = static_cast<std::int64_t>(range.offset / size_of(view.type));
      launch.parameters.add(pass_.shader.buffers[i] + "_offset", view.offset - skipped);
    }
    piece.parameters = launch.parameters.words();
    if (piece.parameters.size() > kMaxGpuParameters) {
      fail(ErrorCode::Unsupported, "{}: needs {} parameters, but a dispatch takes {}",
           pass_.shader.name, piece.parameters.size(), kMaxGpuParameters);
    }
    piece.group_count = group_count(launch);
    piece.is_partial = launch.is_partial;
    piece.seconds = estimate_seconds(launch);
    if (pass_.pieces.empty()) {
      pass_.shader.text.insert(0, launch.parameters.declarations());
      pass_.shader.uses.pushed_words = launch.parameters.named_words();
      for (std::size_t i = 0; i < piece.bindings.size(); ++i) {
        if (is_only_read(piece.bindings[i].slot))
          pass_.shader.read_only.insert(pass_.shader.buffers[i]);
      }
    }
    pass_.pieces.push_back(std::move(piece));
  }

  Pass& pass_;
  std::span<const WorkAxis> axes_;
  const std::function<ShaderLaunch(const Box&)>& describe_;
  const GpuLimits& limits_;
};

}  // namespace

double estimate_seconds(const ShaderLaunch& launch) {
  return kSecondsPerDispatch +
         std::max(launch.operations / kOperationsPerSecond, launch.bytes / kBytesPerSecond);
}

View within(View view, std::span<const Range> ranges) {
  int axis = 0;
  for (const Range& range : ranges) view = sliced(view, axis++, range.begin, range.count);
  return view;
}

std::int64_t bindable_from(std::size_t byte, const GpuLimits& limits) {
  return divide_up(static_cast<std::int64_t>(byte), limits.binding_alignment) *
         limits.binding_alignment;
}

void relocate(Pass& pass, Slot from, Slot to, std::uint64_t first_byte) {
  for (Piece& piece : pass.pieces) {
    for (BoundRange& range : piece.bindings) {
      if (range.slot == from) range = {to, range.offset + first_byte, range.bytes};
    }
  }
}

std::uint64_t binding_range(const GpuLimits& limits) {
  return std::min(limits.max_binding_bytes, kIndexRange);
}

Pass make_pass(Shader shader, std::span<const WorkAxis> axes,
               const std::function<ShaderLaunch(const Box&)>& describe, const GpuLimits& limits) {
  if (shader.buffers.size() > limits.max_bindings) {
    fail(ErrorCode::Unsupported, "{}: needs {} buffers, but the device binds {}", shader.name,
         shader.buffers.size(), limits.max_bindings);
  }
  if (shader.group_size > limits.max_group_size) {
    fail(ErrorCode::Unsupported, "{}: needs groups of {}, but the device allows {}", shader.name,
         shader.group_size, limits.max_group_size);
  }
  Box whole;
  for (const WorkAxis& axis : axes) whole.push_back({0, axis.extent});
  Pass pass{std::move(shader), {}};
  Splitter(pass, axes, describe, limits).add_pieces(whole);
  return pass;
}

}  // namespace tercet::shaders
