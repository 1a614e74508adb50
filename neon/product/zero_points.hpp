// The bytes of an 8-bit product are multiplied as they are, and the zero points a and b taken off
// apart:  sum((l - a) * (r - b)) = sum(l * r) - a * sum(r) - b * (sum(l) - depth * a).
#pragma once

#include <vector>

#include "neon/product/multiplier.hpp"
#include "neon/product/product.hpp"

namespace tercet::neon::product {

class ZeroPoints {
 public:
  ZeroPoints(const Product& product, const KernelSpec& spec, const Scheme& scheme,
             const TileExtents& extents, ScratchLayout& layout);

  /// Weights seldom have a zero point. Then one term is left, and the sums can start from it.
  /// Otherwise they start from zero, and need correct().
  bool is_in_start() const { return is_in_start_; }

  /// The part of the product that a tile is.
  struct Place {
    Inputs inputs;
    std::int64_t left_batch;
    std::int64_t right_batch;
    Range rows;
    Range columns;
  };

  /// A row of int32, to which `bias` is added unless that is null.
  const std::byte* start(const Place& place, const RightFactor& right, const std::byte* bias,
                         std::byte* scratch) const;

  /// For each block in turn.
  void add_row_sums(const LeftRows& left, const DepthBlock& block, std::byte* scratch) const;
  /// Then for the finished sums.
  void correct(const Place& place, const RightFactor& right, const Target& sums,
               std::byte* scratch) const;

 private:
  std::uint32_t zero_point_of(const std::byte* row_zero_points, std::int64_t row) const;

  const ProductKernel* kernel_;
  bool is_in_start_;
  std::uint32_t depth_;
  std::uint32_t left_shift_;
  std::uint32_t right_shift_;
  ColumnValues of_rows_;
  ColumnValues of_columns_;
  std::vector<std::byte> ones_;  // A right factor of one vector of columns, to sum the rows with.
  std::int64_t columns_at_;
  std::int64_t row_sums_at_;
  ByteLoops loops_ = byte_loops();
};

}  // namespace tercet::neon::product
