// Running totals. Rows that fit the cache take one kernel. Longer ones take three, which sum each
// chunk, turn those sums into each chunk's carry, and scan each chunk from its carry.
#include <memory>

#include "core/base/fail.hpp"
#include "core/tensor/types.hpp"
#include "neon/families.hpp"
#include "neon/scan/scanner.hpp"

namespace tercet::neon {
namespace {

// Integers wrap, so neither their sign nor a wider sum changes the bits that are kept.
DataType lanes_for(DataType type) {
  const bool is_wide = size_of(type) == 8;
  if (kFloats.contains(type)) return is_wide ? DataType::Double : DataType::Float;
  return is_wide ? DataType::Uint64 : DataType::Uint32;
}

class ScanPlan {
 public:
  ScanPlan(const ScanPrimitive& scan, const KernelSpec& spec)
      : exclusive_(scan.exclusive),
        lanes_(lanes_for(spec.output.type)),
        tiling_(RowTiling::of(spec.inputs[0], 1)),
        scanner_(find_scanner(lanes_, tiling_.by_columns)),
        input_(spec.inputs[0], 1, lanes_, tiling_.by_columns),
        output_(spec.output, 1, lanes_, tiling_.by_columns) {}

  const RowTiling& tiling() const { return tiling_; }
  // A spare buffer, and one that the input and the output share.
  std::size_t scratch_bytes() const { return 2 * tiling_.buffer_bytes(lanes_); }
  std::size_t workspace_bytes() const {
    return tiling_.chunks == 1 ? 0 : tiling_.chunks * tiling_.padded_rows() * size_of(lanes_);
  }

  void total(const Bindings& bindings, const RowTile& tile, std::byte* scratch) const {
    scanner_.total(read(bindings, tile, scratch));
  }

  void accumulate(const Bindings& bindings, const RowTile& tile, std::byte* /*scratch*/) const {
    for (std::int64_t row = tile.rows.begin; row < tile.rows.end; ++row) {
      scanner_.accumulate(carries(bindings, row, 0), tiling_.chunks, tiling_.padded_rows());
    }
  }

  void scan(const Bindings& bindings, const RowTile& tile, std::byte* scratch) const {
    ScanTile work = read(bindings, tile, scratch);
    work.y = output_.place(bindings.output->host_data(), tile, buffer_in(scratch));
    scanner_.scan(work);
    output_.write(work.y, bindings.output->host_data(), tile, scratch);
  }

 private:
  std::byte* buffer_in(std::byte* scratch) const { return scratch + tiling_.buffer_bytes(lanes_); }

  std::byte* carries(const Bindings& bindings, std::int64_t row, std::int64_t chunk) const {
    if (tiling_.chunks == 1) return nullptr;
    return bindings.workspace->host_data() +
           (chunk * tiling_.padded_rows() + row) * size_of(lanes_);
  }

  ScanTile read(const Bindings& bindings, const RowTile& tile, std::byte* scratch) const {
    return {.rows = tile.rows.size(),
            .terms = tile.terms.size(),
            .exclusive = exclusive_,
            .x = input_.read(bindings.inputs[0]->host_data(), tile, buffer_in(scratch), scratch),
            .carries = carries(bindings, tile.rows.begin, tile.chunk)};
  }

  bool exclusive_;
  DataType lanes_;
  RowTiling tiling_;
  Scanner scanner_;
  RowOperand input_;
  RowOperand output_;
};

}  // namespace

Routine prepare(const ScanPrimitive& scan, const KernelSpec& spec) {
  const auto plan = std::make_shared<const ScanPlan>(scan, spec);
  const RowTiling& tiling = plan->tiling();
  const std::string name = fmt::format("cumsum_{}", spec.output.type);
  Routine routine{{}, plan->workspace_bytes()};
  if (tiling.chunks > 1) {
    routine.kernels.push_back(make_tile_kernel(name + "_total", tiling, plan->scratch_bytes(),
                                               std::bind_front(&ScanPlan::total, plan)));
    routine.kernels.push_back(make_row_kernel(name + "_carry", tiling, tiling.chunks, 0,
                                              std::bind_front(&ScanPlan::accumulate, plan)));
  }
  routine.kernels.push_back(make_tile_kernel(name, tiling, plan->scratch_bytes(),
                                             std::bind_front(&ScanPlan::scan, plan)));
  return routine;
}

}  // namespace tercet::neon
