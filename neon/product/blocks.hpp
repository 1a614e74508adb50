// How a product's columns are cut into panels, and its depth into blocks.
#pragma once

#include "neon/product/matrix.hpp"

namespace tercet::neon::product {

/// A panel is the columns that a register tile holds.
class ColumnPanels {
 public:
  ColumnPanels(std::int64_t columns, std::int64_t lanes, std::int64_t vectors)
      : columns_(columns),
        lanes_(lanes),
        width_(lanes * vectors),
        count_(divide_up(columns, width_)) {
    // A lone last vector takes another from the panel before it. If it is not full, it needs one to
    // overlap; and two panels of like widths are faster.
    const bool is_lone = count_ > 1 && columns - (count_ - 1) * width_ <= lanes;
    if (is_lone && (columns % lanes != 0 || vectors > 2)) last_shift_ = lanes;
  }

  std::int64_t count() const { return count_; }
  std::int64_t width() const { return width_; }
  std::int64_t columns() const { return columns_; }

  Range columns_of(Range panels) const {
    return {first_of(panels.first), first_of(panels.end()) - first_of(panels.first)};
  }
  /// The most in so many neighbours.
  std::int64_t most_columns(std::int64_t panels) const {
    return std::min(columns_, panels * width_);
  }
  /// With fewer columns than a vector in all, the factors are padded.
  std::int64_t padded(std::int64_t columns) const { return std::max(columns, lanes_); }

 private:
  std::int64_t first_of(std::int64_t panel) const {
    if (panel == count_) return columns_;
    return panel * width_ - (panel + 1 == count_ ? last_shift_ : 0);
  }

  std::int64_t columns_;
  std::int64_t lanes_;
  std::int64_t width_;
  std::int64_t count_;
  std::int64_t last_shift_ = 0;
};

/// Several whole runs of a product's terms, or a part of one.
struct DepthBlock {
  std::int64_t size() const { return runs.count * padded_terms; }

  Range runs;
  Range terms;                ///< Of each run.
  std::int64_t padded_terms;  ///< Up to whole units of depth.
  std::int64_t before;        ///< The size of the blocks before it.
};

/// A product's depth: runs of terms that are adjacent in the left factor.
class DepthBlocks {
 public:
  /// `most` is a multiple of 16, and so of `unit`.
  DepthBlocks(std::int64_t runs, std::int64_t run_length, std::int64_t unit, std::int64_t most)
      : runs_(runs),
        run_length_(run_length),
        padded_length_(round_up(run_length, unit)),
        part_length_(std::min(padded_length_, even_part(run_length, most, 16))),
        parts_(divide_up(run_length, part_length_)),
        block_runs_(parts_ > 1 ? 1 : even_part(runs, most / padded_length_)),
        count_(divide_up(runs, block_runs_) * parts_) {}

  std::int64_t count() const { return count_; }
  std::int64_t runs() const { return runs_; }
  std::int64_t run_length() const { return run_length_; }
  std::int64_t padded_size() const { return runs_ * padded_length_; }
  std::int64_t largest_block() const { return block_runs_ * part_length_; }

  DepthBlock block(std::int64_t number) const {
    const std::int64_t part = take_digit(number, parts_);
    const Range runs = parts(number, 1, block_runs_, runs_);
    const Range terms = parts(part, 1, part_length_, run_length_);
    return {runs, terms, std::min(part_length_, padded_length_ - terms.first),
            runs.first * padded_length_ + terms.first};
  }

  /// The block's terms among all those of the right factor, which has no padding.
  Range terms_of(const DepthBlock& block) const {
    return {block.runs.first * run_length_ + block.terms.first,
            block.runs.count * block.terms.count};
  }

 private:
  std::int64_t runs_;
  std::int64_t run_length_;
  std::int64_t padded_length_;
  std::int64_t part_length_;
  std::int64_t parts_;  // Of a run.
  std::int64_t block_runs_;
  std::int64_t count_;
};

}  // namespace tercet::neon::product
