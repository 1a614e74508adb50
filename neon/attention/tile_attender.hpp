// Attention for a tile of rows that share a head of keys: block after block of keys, and in each
// strip after strip of rows.
#pragma once

#include "neon/attention/masks.hpp"
#include "neon/product/copier.hpp"
#include "neon/product/kernels/table.hpp"
#include "neon/product/packer.hpp"

namespace tercet::neon::attention {

/// Up to so many rows meet the keys where those lie. More repay transposing them.
inline constexpr std::int64_t kFewRows = 8;

class TileAttender {
 public:
  /// For tiles of up to `rows`.
  TileAttender(const Attention& op, const KernelSpec& spec, std::int64_t rows);

  std::size_t scratch_bytes() const { return layout_.bytes(); }

  /// The running softmax of a tile's rows, as Scores has it. It lies in the scratch memory.
  struct State {
    std::span<Row> rows;
    float* largest;
    float* totals;
    float* sums;
    std::int64_t sums_pitch;
  };

  /// `head` counts the heads of keys through all batches. `keys` starts at a whole block.
  State attend(product::Inputs inputs, std::int64_t head, Range rows, Range keys,
               std::byte* scratch) const;

 private:
  struct KeyBlock;

  State start(product::Inputs inputs, std::int64_t head, Range rows, std::byte* scratch) const;
  void attend_strip(product::Inputs inputs, KeyBlock& block, const State& state, Range strip,
                    std::byte* scratch) const;
  bool is_hidden(const float* const* biases, std::int64_t keys, const State& state,
                 Range strip) const;
  void fetch(product::Inputs inputs, KeyBlock& block, std::byte* scratch) const;
  /// start + left * right, where the result's rows are whole vectors.
  void multiply(const product::LeftRows& left, const product::Source& right, std::int64_t columns,
                const product::Source& start, const product::Target& result) const;

  AttentionShape shape_;
  View queries_;
  float factor_;  // Of the queries.
  float softcap_;
  RowFunctions functions_ = row_functions();
  const product::ProductKernel& kernel_;
  std::int64_t lanes_;
  bool has_few_rows_;
  bool packs_values_;
  std::int64_t padded_depth_;
  std::int64_t padded_width_;

  product::ScratchLayout layout_;
  Masks masks_;
  product::Packer keys_;
  product::Packer values_;
  std::int64_t rows_at_, spans_at_, queries_at_, scores_at_, largest_at_, totals_at_, sums_at_;
  std::array<std::int64_t, kStripRows> query_offsets_{};
  std::array<std::int64_t, kStripRows> score_offsets_{};
};

}  // namespace tercet::neon::attention
