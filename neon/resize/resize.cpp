// A work item is one row of a stage's output. The input rows that it reads are blended into one,
// which is then resampled along its columns.
#include <array>
#include <cstring>
#include <optional>
#include <utility>

#include "core/base/fail.hpp"
#include "core/tensor/types.hpp"
#include "neon/box_reader.hpp"
#include "neon/families.hpp"
#include "neon/resize/columns.hpp"
#include "neon/worker_kernel.hpp"

namespace tercet::neon {
namespace {

constexpr std::int64_t kResizeThreadWork = 1 << 14;  // Elements read or written.
constexpr std::array<Tap, 1> kOnlyRow{{{0, 1}}};

std::int64_t bytes_of(DataType type, std::int64_t count) {
  return count * static_cast<std::int64_t>(size_of(type));
}

class RowResizer {
 public:
  RowResizer(std::shared_ptr<const Resampling> resampling, const ResizeStage& stage, DataType type)
      : resampling_(std::move(resampling)),
        stage_(stage),
        type_(type),
        row_shape_(stage.input.shape.slice(stage.row_axis(), stage.input.rank())),
        row_strides_(stage.input.strides.slice(stage.row_axis(), stage.input.rank())),
        input_length_(row_shape_.product()),
        length_(stage.output.shape.slice(stage.row_axis(), stage.output.rank()).product()),
        lanes_(stage.lanes()),
        rows_(stage.rows != nullptr ? stage.rows->outputs() : 1),
        reader_(stage.input.type, type, input_length_),
        blends_(resizing::blend_functions(type)),
        sums_at_(reader_.scratch_bytes()),
        result_at_(sums_at_ + aligned_size(bytes_of(type, input_length_))) {
    // A bool is written as 0 or 1.
    if (stage.output.type != type || type == DataType::Bool) {
      narrow_ = convert_function(type, stage.output.type);
    }
    outside_[0] = element_bits(type, resampling_->outside_value);
    if (stage.columns == nullptr) return;
    columns_.emplace(*stage.columns, row_shape_[0], lanes_, type, resampling_->moves_bits);
    for (std::int64_t x = 0; x < stage.columns->outputs(); ++x) {
      if (stage.columns->of(x).empty()) outside_columns_.push_back(x);
    }
  }

  KernelTraits traits() const {
    return {.name = fmt::format("resize_{}", stage_.input.type),
            .items = stage_.output.size() / length_,
            .grain = kResizeThreadWork / (input_length_ + length_) + 1,
            .scratch_bytes = static_cast<std::size_t>(result_at_ + bytes_of(type_, length_)),
            .is_parallelisable = true};
  }

  void run(const Bindings& bindings, Window window, std::byte* scratch) const {
    const BufferPtr& input = stage_.reads_workspace ? bindings.workspace : bindings.inputs[0];
    const BufferPtr& output = stage_.writes_workspace ? bindings.workspace : bindings.output;
    const std::int64_t row_bytes = bytes_of(stage_.output.type, length_);
    std::byte* to = output->host_data() +
                    bytes_of(stage_.output.type, stage_.output.offset + window.begin * length_);
    for (std::int64_t item = window.begin; item < window.end;) {
      const std::byte* plane = input->host_data() + plane_offset(item / rows_);
      const std::int64_t first = item % rows_;
      for (std::int64_t y = first; y < rows_ && item < window.end; ++y, ++item, to += row_bytes) {
        if (y > first && repeats_row_above(y)) {
          std::memcpy(to, to - row_bytes, row_bytes);
        } else {
          write_row(plane, y, to, scratch);
        }
      }
    }
  }

 private:
  // In bytes.
  std::int64_t plane_offset(std::int64_t plane) const {
    const View& input = stage_.input;
    std::int64_t offset = input.offset;
    for (int axis = stage_.outer_rank - 1; axis >= 0; --axis) {
      offset += plane % input.shape[axis] * input.strides[axis];
      plane /= input.shape[axis];
    }
    return bytes_of(input.type, offset);
  }

  bool repeats_row_above(std::int64_t y) const {
    const std::span<const Tap> above = stage_.rows->of(y - 1);
    const std::span<const Tap> taps = stage_.rows->of(y);
    return taps.size() == 1 && above.size() == 1 && taps[0].index == above[0].index;
  }

  void write_row(const std::byte* plane, std::int64_t y, std::byte* to, std::byte* scratch) const {
    const std::span<const Tap> taps = stage_.rows != nullptr ? stage_.rows->of(y) : kOnlyRow;
    std::byte* const result = narrow_ != nullptr ? scratch + result_at_ : to;
    if (taps.empty()) {
      fill_outside(result, length_);
    } else if (columns_) {
      columns_->run(blend_rows(plane, taps, scratch + sums_at_, scratch), result);
      for (const std::int64_t x : outside_columns_) {
        fill_outside(result + bytes_of(type_, x * lanes_), lanes_);
      }
    } else if (const std::byte* row = blend_rows(plane, taps, result, scratch); row != result) {
      std::memcpy(result, row, bytes_of(type_, length_));
    }
    if (narrow_ == nullptr) return;
    if (kIntegers.contains(stage_.output.type)) blends_.round(result, length_);
    narrow_(result, to, length_);
  }

  // Gives `sums`, or the one row itself, whose weight is then 1.
  const std::byte* blend_rows(const std::byte* plane, std::span<const Tap> taps, std::byte* sums,
                              std::byte* scratch) const {
    const std::int64_t step = bytes_of(stage_.input.type, stage_.input.strides[stage_.outer_rank]);
    for (const Tap& tap : taps) {
      const std::byte* row =
          reader_.read(plane + tap.index * step, row_strides_, row_shape_, scratch);
      if (taps.size() == 1) return row;
      blends_.add_row(row, tap.weight, &tap == taps.data(), sums, input_length_);
    }
    return sums;
  }

  void fill_outside(std::byte* to, std::int64_t count) const {
    copy_strided(reinterpret_cast<const std::byte*>(outside_.data()), {0}, to, {1}, {count},
                 size_of(type_));
  }

  std::shared_ptr<const Resampling> resampling_;
  ResizeStage stage_;
  DataType type_;  // That is computed in.
  Dims row_shape_;
  Dims row_strides_;
  std::int64_t input_length_;
  std::int64_t length_;
  std::int64_t lanes_;
  std::int64_t rows_;

  BoxReader reader_;
  resizing::BlendFunctions blends_;
  std::optional<resizing::ColumnResampler> columns_;
  ConvertFunction narrow_ = nullptr;
  std::array<std::uint64_t, 2> outside_{};
  std::vector<std::int64_t> outside_columns_;

  std::int64_t sums_at_;
  std::int64_t result_at_;
};

}  // namespace

Routine prepare(const ResizePrimitive& resize, const KernelSpec& spec) {
  const ResizeStages plan = stages_of(*resize.resampling, spec, INT64_MAX);
  Routine routine{{}, plan.workspace_bytes};
  for (const ResizeStage& stage : plan.stages) {
    routine.kernels.push_back(kernel_of(RowResizer(resize.resampling, stage, plan.computed_type)));
  }
  return routine;
}

}  // namespace tercet::neon
