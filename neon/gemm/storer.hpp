// Writing finished sums to the output, through the fused map if there is one.
#pragma once

#include <optional>
#include <string>

#include "neon/convert.hpp"
#include "neon/gemm/copier.hpp"
#include "neon/gemm/packer.hpp"
#include "neon/map/grid_map.hpp"

namespace tercet::neon::gemm {

/// Takes tiles of sum_type(type) with dense rows, and rounds or wraps them to the product's type.
class Storer {
 public:
  /// Sees the output as one matrix with `columns`. A tile's rows are `sums_pitch` bytes apart.
  /// Throws ErrorCode::Unsupported if the spec's map does not suit tiles of `tile_size` elements.
  Storer(const KernelSpec& spec, std::int64_t columns, std::int64_t sums_pitch,
         std::int64_t tile_size, ScratchLayout& layout);

  /// "matmul_float32", or with a map "matmul_add_float32".
  std::string kernel_name(std::string_view family) const;
  /// If so, sums may just as well be written straight to the output, and then finished.
  bool only_copies() const { return narrow_ == nullptr && !maps_sums(); }

  /// One thread's use of a Storer.
  class Writer {
   public:
    Writer(const Storer& storer, const Bindings& bindings, std::byte* scratch);

    Target output_at(std::int64_t row, std::int64_t column) const {
      return output_.from(row, column);
    }
    void store(const Source& sums, Range rows, Range columns);
    /// Applies the map to a tile of the product that is in the output.
    void finish(Range rows, Range columns);

   private:
    void apply_map(const std::byte* from, Range rows, Range columns);

    const Storer& storer_;
    Target output_;
    std::optional<Evaluator> evaluator_;
  };

 private:
  // Where it can, the product goes to the output, so that the multiply-adds hide the wait for that
  // memory. The map then works in place, in the cache.
  bool maps_sums() const { return size_of(type_) != size_of(output_.type); }

  DataType type_;
  View output_;
  std::int64_t columns_;
  std::size_t operand_count_;
  Copier copier_;
  ConvertFunction narrow_ = nullptr;
  std::optional<GridMap> map_;
  std::string map_name_;
  std::int64_t map_at_ = 0;
};

}  // namespace tercet::neon::gemm
