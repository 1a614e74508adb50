// From a tile's sums to the output: through the fused map, to its type, and into its layout.
#pragma once

#include <optional>
#include <string>

#include "neon/map/grid_map.hpp"
#include "neon/product/copier.hpp"
#include "neon/product/fused_steps.hpp"
#include "neon/product/scratch_layout.hpp"
#include "neon/product/tile.hpp"
#include "neon/worker_kernel.hpp"

namespace tercet::neon::product {

/// The output lies as [images, blocks of columns, planes, lines, width, block].
struct OutputShape {
  std::int64_t images = 1;
  std::int64_t planes = 1;
  std::int64_t lines = 1;
  std::int64_t width = 1;
  std::int64_t columns = 1;
  std::int64_t block = 1;
};

/// Where it can, a kernel writes straight to the output, and what is left of the map then works in
/// place. Otherwise the tile goes through scratch memory. If the tiles are many and small, that map
/// is a later kernel over the whole output.
class Output {
 public:
  /// The kernel writes at least `lanes` columns. Throws ErrorCode::Unsupported if the spec's map
  /// does not suit such tiles.
  Output(const KernelSpec& spec, const OutputShape& shape, const TileExtents& extents,
         std::int64_t lanes, Abilities abilities, ScratchLayout& layout);

  /// "matmul_float32", or with a map and an instruction "integer_matmul_sdot_cast_int32".
  std::string kernel_name(std::string_view family, std::string_view instruction) const;

  /// Null if the tiles leave nothing to do.
  std::unique_ptr<DeviceKernel> later_kernel(const KernelSpec& spec) const;

  /// One thread's use of an Output.
  class Writer {
   public:
    Writer(const Output& output, const Bindings& bindings, std::byte* scratch);

    /// For the tile's first pixel and column.
    Destination destination_of(const Tile& tile) const;
    /// Null, or else an int32 for each of the tile's columns, for its sums to start from.
    const std::byte* integer_bias_of(const Tile& tile) const {
      return locate(output_.steps_.integer_bias, tile, sizeof(std::int32_t));
    }
    /// Once the kernel has written all of the tile to its destination.
    void finish(const Tile& tile);

   private:
    const std::byte* locate(const std::optional<StepOperand>& operand, const Tile& tile,
                            std::int64_t size) const;
    std::int64_t first_row(const Tile& tile) const;
    Destination stored_at(const Tile& tile) const;

    const Output& output_;
    const Bindings& bindings_;
    std::byte* scratch_;
    std::byte* first_;
    std::optional<Evaluator> evaluator_;
  };

 private:
  OutputShape shape_;
  View view_;
  std::size_t operand_count_;
  std::string name_;
  FusedSteps steps_;
  std::int64_t stored_size_;
  std::int64_t operand_size_;  // Of the steps' floats.
  bool is_in_place_;
  Dims grid_;
  Dims output_strides_;  // Along the grid, like the next.
  Dims stored_strides_;
  std::int64_t stored_at_ = 0;
  std::optional<GridMap> map_;
  std::int64_t map_at_ = 0;
  std::optional<FusedMap> later_map_;
  Copier copier_;
};

/// `Driver` is a WorkerKernel's worker that also has packings() and output().
template <class Driver>
Routine routine_of(Driver driver, const KernelSpec& spec) {
  std::unique_ptr<DeviceKernel> later = driver.output().later_kernel(spec);
  Routine routine;
  routine.packings = driver.packings();
  routine.kernels.push_back(kernel_of(std::move(driver)));
  if (later) routine.kernels.push_back(std::move(later));
  return routine;
}

}  // namespace tercet::neon::product
