// Which elements a resize reads, and with what weights. The host works this out once, so that every
// device picks the same elements.
//
// Axes are resampled one after the other, the first axis first. Each step is a sum of products in
// the order of the taps, with no fused multiply-add, so that all devices and layouts round alike.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/kernels/primitive.hpp"

namespace tercet {

/// Up to this, double arithmetic cannot round a position onto a tie or a whole number.
inline constexpr std::int64_t kMaxResampledExtent = std::int64_t{1} << 25;

struct Tap {
  std::int64_t index;
  double weight;
};

/// For each output along one axis, the inputs that it reads.
class AxisTaps {
 public:
  /// Adds the next output.
  void append(std::span<const Tap> taps);

  /// In ascending order, and none with weight 0, so that an infinity spreads no further than it
  /// must. Empty for an output that takes the outside value.
  std::span<const Tap> of(std::int64_t output) const {
    return std::span(taps_).subspan(starts_[output], starts_[output + 1] - starts_[output]);
  }
  std::int64_t outputs() const { return std::ssize(starts_) - 1; }
  std::int64_t most_taps() const { return most_taps_; }

 private:
  std::vector<Tap> taps_;
  std::vector<std::size_t> starts_{0};
  std::int64_t most_taps_ = 0;
};

/// One axis of a validated Resize.
struct AxisScale {
  std::int64_t extent = 1;
  std::int64_t outputs = 1;
  double length = 1;  ///< The extent times the scale, which need not be whole.
  double start = 0;   ///< Of the region to crop.
  double end = 1;

  bool changes_nothing() const {
    return outputs == extent && length == static_cast<double>(extent) && start == 0 && end == 1;
  }
};

AxisTaps taps_along(const Resize& op, const AxisScale& axis);

struct Resampling {
  std::vector<AxisTaps> axes;  ///< One per axis; with no outputs where it is left as it is.
  bool moves_bits = false;     ///< No output has more than one tap, and its weight is 1.
  double outside_value = 0;
};

/// One kernel's share of a resize. Its input and its contiguous output are
/// [outer axes..., rows, columns, lanes...], where either of rows and columns may be missing.
struct ResizeStage {
  View input;
  View output;
  bool reads_workspace = false;
  bool writes_workspace = false;
  int outer_rank = 0;
  const AxisTaps* rows = nullptr;
  const AxisTaps* columns = nullptr;

  /// The first axis of a row, which is [columns, lanes...].
  int row_axis() const { return outer_rank + (rows != nullptr ? 1 : 0); }
  int lane_axis() const { return row_axis() + (columns != nullptr ? 1 : 0); }
  std::int64_t lanes() const { return input.shape.slice(lane_axis(), input.rank()).product(); }
};

struct ResizeStages {
  std::vector<ResizeStage> stages;  ///< They point into the Resampling.
  DataType computed_type = DataType::Undefined;
  std::size_t workspace_bytes = 0;
};

/// Neighbouring axes share a stage if an output then has at most `most_taps`.
ResizeStages stages_of(const Resampling& resampling, const KernelSpec& spec,
                       std::int64_t most_taps);

}  // namespace tercet
