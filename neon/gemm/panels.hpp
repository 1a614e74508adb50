// A right factor in panels: runs of columns whose rows lie end to end, as a register tile reads
// them. A session packs a constant so once; any other factor is packed block by block.
#pragma once

#include <memory>
#include <optional>

#include "neon/gemm/packer.hpp"

namespace tercet::neon::gemm {

struct PanelShape {
  std::int64_t batches = 1;
  std::int64_t depth = 1;
  std::int64_t columns = 1;
  std::int64_t panel_columns = 1;  ///< A multiple of `lanes`. The last panel may be narrower.
  std::int64_t lanes = 1;          ///< The last panel ends in zeros up to a multiple of this.
};

class Panels {
 public:
  /// `operand` reads input number `input` of the spec. Blocks have up to `block_depth` rows.
  Panels(OperandPtr operand, int input, const KernelSpec& spec, const PanelShape& shape,
         std::int64_t block_depth, ScratchLayout& layout);

  /// Adds the packing that fetch() counts on, if the input is constant.
  void add_packing(Routine& routine) const;

  /// Dense rows of sum_type(), valid until the next call. The block's columns are one panel's.
  Source fetch(const Bindings& bindings, const Block& block, std::byte* scratch) const;

 private:
  int input_;
  PanelShape shape_;
  std::int64_t element_size_;
  std::int64_t sum_size_;

  std::optional<Packer>
      packer_;  // For an input that is not constant. The rest are for one that is.
  std::shared_ptr<const Operand> constant_;
  ConvertFunction widen_ = nullptr;
  std::int64_t widened_at_ = 0;
};

}  // namespace tercet::neon::gemm
