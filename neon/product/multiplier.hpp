// Summing one tile of a product: block after block of depth, and in each panel after panel.
#pragma once

#include "neon/product/right_factor.hpp"

namespace tercet::neon::product {

class TileMultiplier {
 public:
  /// For tiles of up to `rows` by `columns`.
  TileMultiplier(const Scheme& scheme, RightFactor right, std::int64_t rows, std::int64_t columns,
                 ScratchLayout& layout)
      : scheme_(scheme),
        right_(std::move(right)),
        carries_(scheme.kernel->arithmetic == Arithmetic::Half),
        total_size_(carries_ ? bytes_of(DataType::Float) : bytes_of(scheme.kernel->sums)),
        totals_pitch_(row_pitch(scheme.panels.padded(columns) * total_size_)),
        totals_at_(layout.reserve(scheme.depth.count() > 1 ? rows * totals_pitch_ : 0)) {}

  const Scheme& scheme() const { return scheme_; }
  const RightFactor& right() const { return right_; }

  /// Some panels of one batch of the right.
  struct Part {
    Inputs inputs;
    std::int64_t batch;
    Range panels;
  };

  /// Writes start + left * right. `left` gives the LeftRows of each DepthBlock. Column 0 of `start`
  /// and of the destination is the first of the panels.
  template <class Left>
  void multiply(const Left& left, const Part& part, const Source& start,
                const Destination& destination, std::byte* scratch) const {
    const Range columns = scheme_.panels.columns_of(part.panels);
    const Destination totals{{scratch + totals_at_, totals_pitch_, total_size_}};
    const std::int64_t blocks = scheme_.depth.count();
    Multiplication job{};
    job.start = start;
    if (carries_ && blocks > 1) job.carried = zeros();
    for (std::int64_t number = 0; number < blocks; ++number) {
      const DepthBlock block = scheme_.depth.block(number);
      job.left = left(block);
      job.is_last = number + 1 == blocks;
      job.destination = job.is_last ? &destination : &totals;
      const RightFactor::Slab slab = right_.fetch(part.inputs, part.batch, block, columns, scratch);
      const Function widening = widening_function(slab.stored, std::ssize(job.left.rows));
      const Function usual = scheme_.method == Method::Dots ? scheme_.kernel->multiply_by_dots
                                                            : scheme_.kernel->multiply;
      for (std::int64_t panel = part.panels.first; panel < part.panels.end(); ++panel) {
        const Range own = scheme_.panels.columns_of({panel, 1});
        job.right =
            widening != nullptr ? right_.stored_panel(slab, own) : right_.panel(slab, own, scratch);
        if (widening == nullptr) job.upcoming = right_.after_widened(slab, own);
        job.columns = {own.first - columns.first, scheme_.panels.padded(own.count)};
        (widening != nullptr ? widening : usual)(job);
      }
      job.start = carries_ ? zeros() : totals.rows.read_only();
      job.carried = totals.rows.read_only();
    }
  }

 private:
  using Function = void (*)(const Multiplication&);

  // Null unless a kernel should read the right in 16 bits.
  Function widening_function(DataType stored, std::int64_t rows) const {
    if (rows > kMostWideningRows) return nullptr;
    if (stored == DataType::BFloat16) return scheme_.kernel->multiply_by_bfloat16;
    return stored == DataType::Float16 ? scheme_.kernel->multiply_by_float16 : nullptr;
  }

  Scheme scheme_;
  RightFactor right_;
  bool carries_;  // Whether the sums so far are wider than the kernel's.
  std::int64_t total_size_;
  std::int64_t totals_pitch_;
  std::int64_t totals_at_;
};

}  // namespace tercet::neon::product
