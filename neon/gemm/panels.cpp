#include "neon/gemm/panels.hpp"

#include <fmt/core.h>

#include <cstring>
#include <utility>

#include "neon/gemm/multiply.hpp"

namespace tercet::neon::gemm {
namespace {

// Where a block of one panel lies in the packed bytes at `data`.
Target place_of(const Block& block, const PanelShape& shape, std::int64_t size, std::byte* data) {
  const std::int64_t width = round_up(block.columns.count, shape.lanes);
  const std::int64_t column =
      block.batch * round_up(shape.columns, shape.lanes) + block.columns.first;
  return {data + (column * shape.depth + block.rows.first * width) * size, width * size, size};
}

BufferPtr pack_whole(const Operand& operand, const Bindings& bindings, const PanelShape& shape,
                     std::int64_t size) {
  BufferPtr packed =
      allocate_host(shape.batches * round_up(shape.columns, shape.lanes) * shape.depth * size);
  std::memset(packed->host_data(), 0, packed->size());
  for (std::int64_t batch = 0; batch < shape.batches; ++batch) {
    for (std::int64_t panel = 0; panel * shape.panel_columns < shape.columns; ++panel) {
      const Block block{
          batch, {0, shape.depth}, parts(panel, 1, shape.panel_columns, shape.columns)};
      operand.gather(bindings, block, place_of(block, shape, size, packed->host_data()));
    }
  }
  return packed;
}

}  // namespace

Panels::Panels(OperandPtr operand, int input, const KernelSpec& spec, const PanelShape& shape,
               std::int64_t block_depth, ScratchLayout& layout)
    : input_(input),
      shape_(shape),
      element_size_(size_of(spec.inputs[input].type)),
      sum_size_(size_of(sum_type(spec.inputs[input].type))) {
  const DataType type = spec.inputs[input].type;
  if (!spec.is_constant(input)) {
    packer_.emplace(std::move(operand), type, block_depth, shape.panel_columns, shape.lanes,
                    layout);
    return;
  }
  constant_ = std::move(operand);
  if (element_size_ == sum_size_) return;
  widen_ = convert_function(type, sum_type(type));
  widened_at_ = layout.reserve(block_depth * shape.panel_columns * sum_size_);
}

void Panels::add_packing(Routine& routine) const {
  if (packer_) return;
  const auto pack = [operand = constant_, input = input_, shape = shape_,
                     size = element_size_](const std::byte* data) {
    Bindings bindings;
    bindings.inputs.resize(input + 1);
    bindings.inputs[input] = borrow_host(const_cast<std::byte*>(data), 0, nullptr);  // Only read.
    return pack_whole(*operand, bindings, shape, size);
  };
  routine.packings.push_back(
      {input_,
       fmt::format("{} x {} x {} in panels of {} and lanes of {}", shape_.batches, shape_.depth,
                   shape_.columns, shape_.panel_columns, shape_.lanes),
       pack});
}

Source Panels::fetch(const Bindings& bindings, const Block& block, std::byte* scratch) const {
  if (packer_) return packer_->pack(bindings, block, scratch);
  const Target packed =
      place_of(block, shape_, element_size_, bindings.inputs[input_]->host_data());
  if (widen_ == nullptr) return packed.read_only();
  const std::int64_t width = packed.row_step / element_size_;
  widen_(packed.data, scratch + widened_at_, block.rows.count * width);
  return {scratch + widened_at_, width * sum_size_, sum_size_};
}

}  // namespace tercet::neon::gemm
