// How a reduction is cut up. Its terms form chunks, and those form tiles. A tile is reduced from
// scratch, then merged into its chunk, and the chunk into the total. The cuts follow from the
// shape and strides alone, so no result depends on windows, threads or the vector length; and the
// three levels keep the rounding error of a sum far below that of adding one term after another.
#pragma once

#include <cstdint>
#include <optional>

#include "core/kernels/primitive.hpp"
#include "neon/boxes.hpp"
#include "neon/convert.hpp"
#include "neon/map/grid_map.hpp"
#include "neon/reduce/reducer.hpp"

namespace tercet::neon {

/// The input's kept axes, or its reduced ones.
struct AxisGroup {
  Dims shape;
  Dims strides;
  Dims tile;
};

struct ReducePlan {
  ReducePlan(const ReducePrimitive& reduce, const KernelSpec& spec);

  bool gives_indices() const {
    return primitive.reduction == Reduction::ArgMin || primitive.reduction == Reduction::ArgMax;
  }
  /// `box`, given on the output's axes, on those of `kept`.
  Box in_kept_order(Box box) const;
  /// A box of the reduced axes.
  Box chunk_at(std::int64_t number) const;

  ReducePrimitive primitive;
  Reducer reducer;
  View output;
  std::int64_t element_size;
  std::int64_t accumulator_size;
  std::int64_t output_size;
  std::int64_t input_offset;
  ConvertFunction to_output;  ///< From the accumulators, or from the indices.

  AxisGroup kept;  ///< Has the axis with the smallest stride swapped with the last.
  int swapped_axis = 0;
  Dims output_strides;  ///< Along the axes of `kept`.
  AxisGroup reduced;
  Dims chunk;
  std::int64_t chunk_count = 1;

  bool by_columns = false;  ///< Vectors span outputs, not terms.
  bool is_staged = false;   ///< Tiles are first copied to scratch memory.

  std::optional<GridMap> load;  ///< Computes each tile into scratch memory.
  Dims load_order;  ///< For each axis of its grid, which of the kept and then reduced axes it is.

 private:
  void order_kept_axes();
  void order_reduced_axes();
  void tile_by_rows();
  void tile_by_columns();
  void fuse_load(const FusedMap& map);
};

}  // namespace tercet::neon
