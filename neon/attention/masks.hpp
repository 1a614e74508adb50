// Which keys a row of attention sees, and what is added to its scores.
#pragma once

#include "core/kernels/attention_shape.hpp"
#include "neon/attention/row_functions.hpp"
#include "neon/product/operand.hpp"
#include "neon/product/scratch_layout.hpp"

namespace tercet::neon::attention {

/// One query in one head.
struct Row {
  std::int64_t batch;
  std::int64_t head;
  std::int64_t query;
};

class Masks {
 public:
  Masks(const AttentionShape& shape, const KernelSpec& spec, product::ScratchLayout& layout);

  /// Within all the keys. It may be empty.
  Range span_of(product::Inputs inputs, const Row& row) const;

  bool has_biases() const { return mask_input_.has_value(); }
  /// Gives each row of a strip its biases for a block of keys, in whole vectors.
  void fetch_biases(product::Inputs inputs, std::span<const Row> rows, Range keys,
                    const float** biases, std::byte* scratch) const;

 private:
  const float* as_biases(const std::byte* from, std::int64_t count, float* room) const;

  RowFunctions functions_ = row_functions();
  std::int64_t keys_;
  std::optional<int> mask_input_;
  std::optional<int> spans_input_;
  View mask_{};
  View spans_{};
  std::int64_t biases_at_ = 0;
};

}  // namespace tercet::neon::attention
