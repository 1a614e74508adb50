#include "neon/product/zero_points.hpp"

#include <cstring>

#include "neon/product/constants.hpp"

namespace tercet::neon::product {
namespace {

constexpr std::int64_t kWordBytes = sizeof(std::uint32_t);

std::uint32_t word_at(const std::byte* words, std::int64_t index) {
  return reinterpret_cast<const std::uint32_t*>(words)[index];
}

// Where a run is padded, the left may hold anything, so the panel has zeros there.
std::vector<std::byte> panel_of_ones(const Scheme& scheme) {
  const ProductKernel& kernel = *scheme.kernel;
  const std::int64_t size = bytes_of(kernel.right);
  const std::int64_t padded_length = scheme.depth.padded_size() / scheme.depth.runs();
  std::vector<std::byte> ones(scheme.depth.padded_size() * kernel.lanes * size);
  for (std::int64_t k = 0; k < scheme.depth.padded_size(); ++k) {
    const std::int64_t place = k % kernel.depth_unit;
    if (k % padded_length < scheme.depth.run_length())
      ones[((k - place) * kernel.lanes + place) * size] = std::byte{1};
  }
  return ones;
}

}  // namespace

ZeroPoints::ZeroPoints(const Product& product, const KernelSpec& spec, const Scheme& scheme,
                       const TileExtents& extents, ScratchLayout& layout)
    : kernel_(scheme.kernel),
      is_in_start_(scheme.method == Method::Prepacked && is_symmetric(spec, product.right.input) &&
                   footprint(spec.inputs[product.row_zero_points.input]).size() == 1),
      depth_(product.depth),
      left_shift_(shift_between(product.left.type, kernel_->left)),
      right_shift_(shift_between(product.right.type, DataType::Int8)),
      of_rows_(product.row_zero_points, DataType::Int32, extents.rows(), 1, layout),
      of_columns_(product.column_zero_points, DataType::Int32, extents.columns, 1, layout),
      columns_at_(layout.reserve(scheme.panels.padded(extents.columns) * kWordBytes)),
      row_sums_at_(
          layout.reserve(is_in_start_ ? 0 : extents.rows() * kernel_->lanes * kWordBytes)) {
  if (!is_in_start_) ones_ = panel_of_ones(scheme);
}

std::uint32_t ZeroPoints::zero_point_of(const std::byte* row_zero_points, std::int64_t row) const {
  return word_at(row_zero_points, row) + left_shift_;
}

const std::byte* ZeroPoints::start(const Place& place, const RightFactor& right,
                                   const std::byte* bias, std::byte* scratch) const {
  std::byte* const row = scratch + columns_at_;
  if (bias != nullptr) {
    std::memcpy(row, bias, place.columns.count * kWordBytes);
  } else {
    std::memset(row, 0, std::max(place.columns.count, kernel_->lanes) * kWordBytes);
  }
  const std::byte* const zero_points = of_rows_.fetch(place.inputs, 0, {0, 1}, scratch);
  loops_.subtract_multiple(
      row, right.column_sums(place.inputs, place.right_batch, place.columns, scratch),
      zero_point_of(zero_points, 0), place.columns.count);
  return row;
}

void ZeroPoints::add_row_sums(const LeftRows& left, const DepthBlock& block,
                              std::byte* scratch) const {
  const std::int64_t term_bytes = kernel_->lanes * bytes_of(kernel_->right);
  const Destination sums{{scratch + row_sums_at_, kernel_->lanes * kWordBytes, kWordBytes}};
  kernel_->multiply({.left = left,
                     .right = {&ones_[block.before * term_bytes], kernel_->depth_unit * term_bytes},
                     .columns = {0, kernel_->lanes},
                     .start = block.before == 0 ? zeros() : sums.rows.read_only(),
                     .carried = {},
                     .destination = &sums});
}

void ZeroPoints::correct(const Place& place, const RightFactor& right, const Target& sums,
                         std::byte* scratch) const {
  const std::int64_t columns = place.columns.count;
  const std::byte* const given =
      of_columns_.fetch(place.inputs, place.right_batch, place.columns, scratch);
  auto* const column_zero_points = reinterpret_cast<std::uint32_t*>(scratch + columns_at_);
  std::uint32_t any_column_has_one = 0;
  for (std::int64_t i = 0; i < columns; ++i)
    any_column_has_one |= column_zero_points[i] = word_at(given, i) + right_shift_;

  const std::byte* const column_sums =
      right.column_sums(place.inputs, place.right_batch, place.columns, scratch);
  const std::byte* const row_zero_points =
      of_rows_.fetch(place.inputs, place.left_batch, place.rows, scratch);
  for (std::int64_t row = 0; row < place.rows.count; ++row) {
    const std::uint32_t zero_point = zero_point_of(row_zero_points, row);
    const std::uint32_t row_sum = word_at(scratch + row_sums_at_, row * kernel_->lanes);
    if (zero_point != 0)
      loops_.subtract_multiple(sums.address(row), column_sums, zero_point, columns);
    if (any_column_has_one == 0) continue;
    loops_.subtract_multiple(sums.address(row), scratch + columns_at_,
                             row_sum - depth_ * zero_point, columns);
  }
}

}  // namespace tercet::neon::product
