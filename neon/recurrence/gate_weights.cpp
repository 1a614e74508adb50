#include "neon/recurrence/gate_weights.hpp"

#include <fmt/format.h>

#include <cstring>

#include "neon/product/scratch_layout.hpp"

namespace tercet::neon::recurrence {

GateWeights::GateWeights(const RecurrenceShape& shape, const View& weights)
    : view_(weights),
      units_(shape.units),
      gates_(shape.gates),
      size_(product::bytes_of(weights.type)),
      has_one_row_(shape.rows == 1),
      one_row_(one_row_kernel(weights.type)),
      kernel_(product::find_product_kernel(weights.type == DataType::Double
                                               ? product::Arithmetic::Double
                                               : product::Arithmetic::Float)),
      lanes_(has_one_row_ ? one_row_.lanes : kernel_->lanes),
      panel_columns_(lanes_ *
                     (has_one_row_ ? OneRowKernel::kPanelVectors : kernel_->panel_vectors)) {
  for (std::int64_t row = 0; row < kChunkRows; ++row) row_offsets_[row] = row * units_ * size_;
}

std::string GateWeights::form() const {
  return fmt::format("{} gates in panels of {} by {}", gates_, panel_columns_, lanes_);
}

template <class Visit>
void GateWeights::for_each_panel(std::int64_t block, int gate, const Visit& visit) const {
  const std::int64_t width = round_up(units_of(block).count);
  const std::int64_t columns_before = block * kBlockUnits * gates_ + gate * width;
  for (std::int64_t first = 0; first < width; first += panel_columns_)
    visit(Range{first, std::min(panel_columns_, width - first)},
          (columns_before + first) * units_ * size_);
}

void GateWeights::pack(const std::byte* from, std::int64_t block, std::byte* packed) const {
  const Range units = units_of(block);
  const product::Source weights{from + view_.offset * size_, view_.strides[0] * size_,
                                view_.strides[1] * size_};
  for (int gate = 0; gate < gates_; ++gate) {
    for_each_panel(block, gate, [&](Range columns, std::int64_t offset) {
      const product::Target panel{packed + offset, columns.count * size_, size_};
      const std::int64_t real = std::min(columns.count, units.count - columns.first);
      const product::Source own = weights.from(0, gate * units_ + units.first + columns.first);
      std::memset(panel.data, 0, units_ * panel.row_step);
      for (std::int64_t k = 0; k < units_; ++k) {
        for (std::int64_t j = 0; j < real; ++j)
          std::memcpy(panel.address(k, j), own.address(k, j), size_);
      }
    });
  }
}

void GateWeights::add(const Product& product) const {
  const product::Destination sums{{product.sums, kBlockUnits * size_, size_}};
  for_each_panel(product.block, product.gate, [&](Range columns, std::int64_t offset) {
    if (has_one_row_) {
      return one_row_.add(product.rows, product.packed + offset, units_, columns.count / lanes_,
                          sums.rows.address(0, columns.first));
    }
    kernel_->multiply({.left = {product.rows, std::span(row_offsets_).first(product.row_count),
                                product::kOneRun, units_ * size_},
                       .right = {product.packed + offset, columns.count * size_, size_},
                       .columns = columns,
                       .start = sums.rows.read_only(),
                       .carried = {},
                       .destination = &sums});
  });
}

}  // namespace tercet::neon::recurrence
