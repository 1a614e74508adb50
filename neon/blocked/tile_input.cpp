#include "neon/blocked/tile_input.hpp"

#include <cstring>

namespace tercet::neon::blocked {
namespace {

bool meets_padding(const Axis& axis) {
  return axis.pad > 0 || !axis.contains(axis.position(axis.output - 1, axis.taps - 1));
}

bool groups_start_blocks(const Layer& layer) {
  return layer.groups == 1 || layer.group_inputs % layer.input_block == 0;
}

}  // namespace

TileInput::TileInput(const Layer& layer, const Tiling& tiling, gemm::ScratchLayout& layout)
    : layer_(layer),
      axes_{layer.depth, layer.height, layer.width},
      tile_extents_{1, tiling.rows, tiling.columns},
      reaches_{Reach(layer.depth, 1), Reach(layer.height, tiling.rows),
               Reach(layer.width, tiling.columns)},
      element_size_(size_of(layer.type)),
      is_in_place_(can_read_in_place()),
      block_(layer.input_block),
      block_step_(layer.channel_step),
      lane_step_(layer.lane_step),
      copier_(element_size_) {
  const auto in_place = [](const Axis& axis) {
    return Steps{axis.stride * axis.step, axis.dilation * axis.step};
  };
  const std::array steps =
      is_in_place_ ? std::array{in_place(axes_[0]), in_place(axes_[1]), in_place(axes_[2])}
                   : lay_out_copy(layout);
  list_offsets(steps);
  run_ = run_with(steps[2]);
}

int TileInput::run_with(const Steps& along_x) const {
  if (layer_.reads_planes) return 3;
  if (!layer_.is_depthwise)
    return layer_.taps() == 1 && block_ % 4 == 0 && lane_step_ == kFloatBytes ? 4 : 1;
  const std::int64_t taps = layer_.width.taps;
  const bool slides = along_x.pixel == layer_.lanes * kFloatBytes && along_x.tap == along_x.pixel;
  return slides && (taps == 3 || taps == 5) ? static_cast<int>(taps) : 1;
}

bool TileInput::can_read_in_place() const {
  if (layer_.reads_planes || layer_.type != DataType::Float ||
      std::ranges::any_of(axes_, meets_padding))
    return false;
  if (!layer_.is_depthwise) return groups_start_blocks(layer_);
  return layer_.group_outputs == 1 && layer_.input_block % layer_.lanes == 0 &&
         layer_.lane_step == kFloatBytes;
}

std::array<TileInput::Steps, 3> TileInput::lay_out_copy(gemm::ScratchLayout& layout) {
  if (layer_.is_depthwise) {
    block_ = layer_.lanes;
  } else {
    block_ = groups_start_blocks(layer_) && !layer_.reads_planes
                 ? std::min(block_, layer_.group_inputs)
                 : 1;
  }
  std::array<Steps, 3> steps;
  std::int64_t stride = block_;
  for (int i = 2; i >= 0; --i) {
    copy_strides_[i] = stride;
    const std::int64_t step = stride * kFloatBytes;
    steps[i] = reaches_[i].is_by_tap ? Steps{step, tile_extents_[i] * step}
                                     : Steps{axes_[i].stride * step, axes_[i].dilation * step};
    stride *= reaches_[i].positions;
  }
  block_step_ = stride * kFloatBytes;
  lane_step_ = kFloatBytes;
  copy_size_ = stride * divide_up(layer_.group_inputs, block_) + (layer_.reads_planes ? 1 : 0);
  floats_at_ = gathered_at_ = layout.reserve(copy_size_ * element_size_);
  if (layer_.type != DataType::Float) {
    widen_ = convert_function(layer_.type, DataType::Float);
    floats_at_ = layout.reserve(copy_size_ * kFloatBytes);
  }
  return steps;
}

void TileInput::list_offsets(const std::array<Steps, 3>& steps) {
  for (std::int64_t y = 0; y < tile_extents_[1]; ++y) {
    for (std::int64_t x = 0; x < tile_extents_[2]; ++x) {
      pixels_.push_back(y * steps[1].pixel + x * steps[2].pixel);
    }
  }
  terms_.reserve(layer_.terms());
  const std::int64_t taps = layer_.taps();
  for (std::int64_t tap = 0; tap < taps; ++tap) {
    const std::int64_t line = tap / axes_[2].taps;
    terms_.push_back(line / axes_[1].taps * steps[0].tap + line % axes_[1].taps * steps[1].tap +
                     tap % axes_[2].taps * steps[2].tap);
  }
  for (std::int64_t index = 1; index < layer_.group_inputs; ++index) {
    const std::int64_t offset = index / block_ * block_step_ + index % block_ * lane_step_;
    for (std::int64_t tap = 0; tap < taps; ++tap) terms_.push_back(offset + terms_[tap]);
  }
}

const std::byte* TileInput::fetch(const Bindings& bindings, const Tile& tile, std::int64_t part,
                                  Held& held, std::byte* scratch) const {
  if (is_in_place_) {
    return channel(bindings, tile,
                   part * (layer_.is_depthwise ? layer_.lanes : layer_.group_inputs)) +
           (axes_[0].position(tile.z, 0) * axes_[0].step +
            axes_[1].position(tile.rows.first, 0) * axes_[1].step +
            axes_[2].position(tile.columns.first, 0) * axes_[2].step);
  }
  if (held.tile != tile.number || held.part != part) {
    // All the parts of a tile have their padding in the same places.
    if (held.tile != tile.number)
      std::memset(scratch + gathered_at_, 0, copy_size_ * element_size_);
    copy_part(bindings, tile, part, scratch + gathered_at_);
    if (widen_ != nullptr) widen_(scratch + gathered_at_, scratch + floats_at_, copy_size_);
    held = {tile.number, part};
  }
  return scratch + floats_at_;
}

const std::byte* TileInput::channel(const Bindings& bindings, const Tile& tile,
                                    std::int64_t index) const {
  return layer_.channel(bindings, tile.image, index / layer_.input_block) +
         index % layer_.input_block * layer_.lane_step;
}

// Lanes past the last channel come along where that makes whole blocks, which copy faster.
void TileInput::copy_part(const Bindings& bindings, const Tile& tile, std::int64_t part,
                          std::byte* to) const {
  const std::int64_t repeats = layer_.is_depthwise ? layer_.group_outputs : 1;
  const std::int64_t first = part * (layer_.is_depthwise ? layer_.lanes : layer_.group_inputs);
  const std::int64_t count =
      layer_.is_depthwise ? std::min(layer_.lanes, layer_.outputs() - first) : layer_.group_inputs;
  for (std::int64_t done = 0; done < count;) {
    const std::int64_t index = (first + done) / repeats;
    const std::int64_t room = block_ == 1 ? count - done : block_ - done % block_;
    const std::int64_t lanes =
        repeats > 1 ? 1 : std::min(room, layer_.input_block - index % layer_.input_block);
    const std::int64_t place = done / block_ * (block_step_ / kFloatBytes) + done % block_;
    copy_lanes(tile, {channel(bindings, tile, index), to + place * element_size_, lanes});
    done += lanes;
  }
}

void TileInput::copy_lanes(const Tile& tile, const Lanes& lanes) const {
  const auto runs = [this](int axis) { return reaches_[axis].is_by_tap ? axes_[axis].taps : 1; };
  for (std::int64_t i = 0; i < runs(0); ++i) {
    const Run planes = run_of(0, {tile.z, 1}, i);
    for (std::int64_t z = 0; z < planes.count; ++z) {
      const Lanes plane{lanes.from + planes.from + z * planes.from_step,
                        lanes.to + planes.to + z * planes.to_step, lanes.count};
      for (std::int64_t j = 0; j < runs(1); ++j) {
        const Run rows = run_of(1, tile.rows, j);
        for (std::int64_t k = 0; k < runs(2); ++k) {
          copy_plane(plane, rows, run_of(2, tile.columns, k));
        }
      }
    }
  }
}

void TileInput::copy_plane(const Lanes& lanes, const Run& rows, const Run& columns) const {
  if (rows.count == 0 || columns.count == 0) return;
  const Source from{lanes.from + rows.from + columns.from, rows.from_step, columns.from_step};
  const Target to{lanes.to + rows.to + columns.to, rows.to_step, columns.to_step};
  if (lanes.count == 1) return copier_.copy(from, to, rows.count, columns.count);
  const std::int64_t lane_step = layer_.lane_step;
  if (block_ == 1) {
    const std::int64_t plane_step = block_step_ / kFloatBytes * element_size_;
    for (std::int64_t row = 0; row < rows.count; ++row) {
      copier_.copy({from.address(row), lane_step, from.column_step},
                   {to.address(row), plane_step, element_size_}, lanes.count, columns.count);
    }
    return;
  }
  if (lanes.count == block_ && from.column_step == block_ * lane_step) {
    return copier_.copy({from.data, from.row_step, lane_step},
                        {to.data, to.row_step, element_size_}, rows.count, columns.count * block_);
  }
  for (std::int64_t row = 0; row < rows.count; ++row) {
    copier_.copy({from.address(row), from.column_step, lane_step},
                 {to.address(row), to.column_step, element_size_}, columns.count, lanes.count);
  }
}

TileInput::Run TileInput::run_of(int axis, Range outputs, std::int64_t tap) const {
  Axis along = axes_[axis];
  const std::int64_t first = along.position(outputs.first, tap);
  std::int64_t count = outputs.count;
  if (!reaches_[axis].is_by_tap) {
    count = along.position(outputs.end() - 1, along.taps - 1) - first + 1;
    along.stride = 1;
  }
  const Range inside = along.inside(first, count);
  if (inside.count == 0) return {};
  const std::int64_t to_step = copy_strides_[axis] * element_size_;
  return {.count = inside.count,
          .from = (first + inside.first * along.stride) * along.step,
          .from_step = along.stride_step(),
          .to = (tap * tile_extents_[axis] + inside.first) * to_step,
          .to_step = to_step};
}

}  // namespace tercet::neon::blocked
