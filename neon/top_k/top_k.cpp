// Top-k. Threads share out the rows, and each row streams through a Selection as keys.
#include <memory>

#include "core/base/fail.hpp"
#include "core/tensor/types.hpp"
#include "neon/families.hpp"
#include "neon/rows/row_operand.hpp"
#include "neon/scratch.hpp"
#include "neon/top_k/selection.hpp"

namespace tercet::neon {
namespace {

// A type that holds every element exactly, and whose size holds every index.
DataType lanes_for(const View& x) {
  const bool is_wide = size_of(x.type) == 8 || x.shape.back() > UINT32_MAX;
  if (kFloats.contains(x.type)) return is_wide ? DataType::Double : DataType::Float;
  if (kSignedIntegers.contains(x.type)) return is_wide ? DataType::Int64 : DataType::Int32;
  return is_wide ? DataType::Uint64 : DataType::Uint32;
}

template <class Key>
class TopKPlan {
 public:
  TopKPlan(const TopKPrimitive& top_k, const KernelSpec& spec, KeyFunctions<Key> functions)
      : largest_(top_k.largest),
        k_(spec.output.shape.back()),
        functions_(functions),
        tiling_(RowTiling::by_rows(spec.output.size() / k_, spec.inputs[0].shape.back())),
        input_(spec.inputs[0], 1, lanes_for(spec.inputs[0]), false),
        output_(spec.output, 1, DataType::Int64, false),
        buffer_bytes_(tiling_.buffer_bytes(lanes_for(spec.inputs[0]))),
        results_bytes_(aligned_size(tiling_.tile_rows * k_ * sizeof(std::int64_t))) {}

  const RowTiling& tiling() const { return tiling_; }
  // A spare buffer, one for the keys, one for the results, and the selection's memory.
  std::size_t scratch_bytes() const {
    return 2 * buffer_bytes_ + results_bytes_ + Selection<Key>::memory_bytes(k_, tiling_.length);
  }

  void run(const Bindings& bindings, const RowTile& tile, std::byte* scratch) const {
    std::byte* const results_buffer = scratch + 2 * buffer_bytes_;
    const RowTile results_tile{tile.rows, {0, k_}};
    const RowMatrix results =
        output_.place(bindings.output->host_data(), results_tile, results_buffer);
    // Where a tile has several rows, they have one chunk.
    const Key* keys = read_keys(bindings, {tile.rows, tiling_.terms_of(0)}, scratch);
    for (std::int64_t row = 0; row < tile.rows.size(); ++row) {
      Selection<Key> selection(k_, tiling_.length, functions_, results_buffer + results_bytes_);
      selection.add(keys + row * first_chunk_length_, first_chunk_length_);
      for (std::int64_t chunk = 1; chunk < tiling_.chunks; ++chunk) {
        const Window terms = tiling_.terms_of(chunk);
        selection.add(read_keys(bindings, {tile.rows, terms}, scratch), terms.size());
      }
      std::ranges::transform(selection.finish(), results.row<std::int64_t>(row),
                             &Selection<Key>::Entry::index);
    }
    output_.write(results, bindings.output->host_data(), results_tile, nullptr);
  }

 private:
  // The rows lie one after another.
  const Key* read_keys(const Bindings& bindings, const RowTile& tile, std::byte* scratch) const {
    std::byte* const buffer = scratch + buffer_bytes_;
    const RowMatrix x = input_.read(bindings.inputs[0]->host_data(), tile, buffer, scratch);
    auto* const keys = reinterpret_cast<Key*>(buffer);
    const std::int64_t length = tile.terms.size();
    if (x.row_stride == length) {
      functions_.make_keys(x.data, keys, tile.rows.size() * length, largest_);
      return keys;
    }
    for (std::int64_t row = 0; row < tile.rows.size(); ++row) {
      functions_.make_keys(x.row<Key>(row), keys + row * length, length, largest_);
    }
    return keys;
  }

  bool largest_;
  std::int64_t k_;
  KeyFunctions<Key> functions_;
  RowTiling tiling_;
  RowOperand input_;
  RowOperand output_;
  std::int64_t buffer_bytes_;
  std::int64_t results_bytes_;
  std::int64_t first_chunk_length_ = tiling_.terms_of(0).size();
};

template <class Key>
Routine routine_for(const TopKPrimitive& top_k, const KernelSpec& spec,
                    KeyFunctions<Key> functions) {
  const auto plan = std::make_shared<const TopKPlan<Key>>(top_k, spec, functions);
  Routine routine;
  routine.kernels.push_back(make_row_kernel(
      fmt::format("top_k_{}", spec.inputs[0].type), plan->tiling(), plan->tiling().length,
      plan->scratch_bytes(), std::bind_front(&TopKPlan<Key>::run, plan)));
  return routine;
}

}  // namespace

Routine prepare(const TopKPrimitive& top_k, const KernelSpec& spec) {
  const DataType lanes = lanes_for(spec.inputs[0]);
  return size_of(lanes) == 8 ? routine_for(top_k, spec, find_wide_key_functions(lanes))
                             : routine_for(top_k, spec, find_narrow_key_functions(lanes));
}

}  // namespace tercet::neon
