#include "neon/product/output.hpp"

#include <fmt/core.h>

#include <utility>

#include "core/kernels/product_type.hpp"
#include "neon/map/map.hpp"

namespace tercet::neon::product {
namespace {

// The axes of the grid.
enum GridAxis : std::uint8_t { kImage, kBlock, kLine, kPixel, kLane };

// A kernel's steps need whole vectors of adjacent columns.
bool has_vectors(const OutputShape& shape, const TileExtents& extents, std::int64_t lanes) {
  return shape.block == shape.columns && extents.columns >= lanes;
}

bool changes_nothing(const FusedMap& map) {
  const std::span<const Instruction> all = map.expression.instructions();
  return all.size() == 1 && all[0].op == ElementOp::Input && all[0].immediate == 0;
}

const std::byte* bits_of(const std::optional<std::uint64_t>& number) {
  return number ? reinterpret_cast<const std::byte*>(&*number) : nullptr;
}

}  // namespace

Output::Output(const KernelSpec& spec, const OutputShape& shape, const TileExtents& extents,
               std::int64_t lanes, Abilities abilities, ScratchLayout& layout)
    : shape_(shape),
      view_(spec.output),
      operand_count_(spec.inputs.size()),
      name_((spec.store ? spec.store->expression.name() + "_" : "") +
            std::string(to_string(product_type(spec)))),
      steps_(share_out_steps(
          spec, {shape.images, shape.planes * shape.lines * shape.width, shape.columns},
          has_vectors(shape, extents, lanes) ? abilities : Abilities{abilities.sums})),
      stored_size_(bytes_of(steps_.type)),
      operand_size_(bytes_of(abilities.sums)),
      is_in_place_(has_vectors(shape, extents, lanes) && stored_size_ == bytes_of(view_.type)),
      grid_{shape.images, divide_up(shape.columns, shape.block), shape.planes * shape.lines,
            shape.width, shape.block},
      output_strides_(dense_strides(grid_)),
      stored_strides_(output_strides_),
      copier_(stored_size_) {
  if (!is_in_place_) {
    const std::int64_t spare_lanes = grid_[kBlock] * shape.block - shape.columns;
    const std::int64_t pitch = std::max(extents.columns + spare_lanes, lanes);
    const std::int64_t size = extents.rows() * pitch;
    // No tile has two images, but a stride of 0 would mean one value for all.
    stored_strides_ = {2 * size, shape.block, extents.pixels * pitch, pitch, 1};
    stored_at_ = layout.reserve(size * stored_size_);
  }
  const std::int64_t tile_size = extents.rows() * extents.columns;
  if (spec.store && stored_size_ != bytes_of(view_.type)) {
    require_worth_fusing(tile_size, view_.size());
  } else if (spec.store && !changes_nothing(steps_.rest) &&
             !is_worth_fusing(tile_size, view_.size())) {
    later_map_ = std::exchange(steps_.rest, identity_map(steps_.type, view_.size()));
  }
  if (is_in_place_ && changes_nothing(steps_.rest)) return;
  map_.emplace(steps_.rest, grid_, stored_strides_, spec.fast_math);
  map_at_ = layout.reserve(static_cast<std::int64_t>(map_->plan().scratch_bytes()));
}

std::unique_ptr<DeviceKernel> Output::later_kernel(const KernelSpec& spec) const {
  return later_map_ ? map_over_output(*later_map_, spec) : nullptr;
}

std::string Output::kernel_name(std::string_view family, std::string_view instruction) const {
  return fmt::format("{}_{}{}{}", family, instruction, instruction.empty() ? "" : "_", name_);
}

Output::Writer::Writer(const Output& output, const Bindings& bindings, std::byte* scratch)
    : output_(output),
      bindings_(bindings),
      scratch_(scratch),
      first_(bindings.output->host_data() + output.view_.offset * bytes_of(output.view_.type)) {
  if (!output.map_) return;
  // The last operand holds the place of Input 0, which each tile rebinds.
  evaluator_.emplace(output.map_->plan(),
                     std::span(bindings.inputs).subspan(output.operand_count_ - 1), kMaxElements,
                     scratch + output.map_at_);
}

std::int64_t Output::Writer::first_row(const Tile& tile) const {
  const OutputShape& shape = output_.shape_;
  return (tile.plane * shape.lines + tile.lines.first) * shape.width + tile.pixels.first;
}

const std::byte* Output::Writer::locate(const std::optional<StepOperand>& operand, const Tile& tile,
                                        std::int64_t size) const {
  if (!operand) return nullptr;
  if (!operand->input) return operand->numbers.data();
  return bindings_.inputs[*operand->input]->host_data() +
         (operand->offset + tile.image * operand->image_step + first_row(tile) * operand->row_step +
          tile.columns.first * size);
}

Destination Output::Writer::stored_at(const Tile& tile) const {
  const Dims& strides = output_.stored_strides_;
  const std::int64_t size = output_.stored_size_;
  std::byte* const data = output_.is_in_place_
                              ? first_ + (tile.image * strides[kImage] +
                                          first_row(tile) * strides[kPixel] + tile.columns.first) *
                                             size
                              : scratch_ + output_.stored_at_;
  return {{data, strides[kPixel] * size, size}, strides[kLine] * size};
}

Destination Output::Writer::destination_of(const Tile& tile) const {
  const FusedSteps& steps = output_.steps_;
  const std::int64_t size = output_.operand_size_;
  const std::int64_t addend_step = steps.addend ? steps.addend->row_step : 0;
  Destination destination = stored_at(tile);
  destination.epilogue = {steps.result,
                          locate(steps.scale, tile, size),
                          locate(steps.shift, tile, size),
                          locate(steps.addend, tile, size),
                          addend_step,
                          addend_step * output_.shape_.width,
                          bits_of(steps.low),
                          bits_of(steps.high),
                          steps.rounding};
  return destination;
}

void Output::Writer::finish(const Tile& tile) {
  if (!evaluator_ || !output_.map_) return;
  const OutputShape& shape = output_.shape_;
  const Destination stored = stored_at(tile);
  const Dims columns{output_.grid_[kBlock], shape.block};
  std::int64_t end = tile.columns.end();
  if (end == shape.columns && columns.product() > end) {
    end = columns.product();
    for (std::int64_t line = 0; line < tile.lines.count; ++line) {
      Target spare_lanes = stored.rows.from(0, tile.columns.count);
      spare_lanes.data += line * stored.line_step;
      output_.copier_.clear(spare_lanes, tile.pixels.count, end - shape.columns);
    }
  }
  for (std::int64_t column = tile.columns.first; column < end;) {
    const Box part = leading_box(columns, {column, end});
    const Box box{{tile.image, part.start[0], tile.plane * shape.lines + tile.lines.first,
                   tile.pixels.first, part.start[1]},
                  {1, part.extents[0], tile.lines.count, tile.pixels.count, part.extents[1]}};
    const Dims& strides = output_.output_strides_;
    output_.map_->give(*evaluator_, box.start, stored.rows.address(0, column - tile.columns.first));
    output_.map_->evaluate(*evaluator_, box,
                           first_ + offset_of(box.start, strides) * bytes_of(output_.view_.type),
                           strides);
    column += part.extents.product();
  }
}

}  // namespace tercet::neon::product
