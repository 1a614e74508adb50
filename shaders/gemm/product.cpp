#include "shaders/gemm/product.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/fail.hpp"
#include "core/types.hpp"
#include "shaders/expression/expression_code.hpp"
#include "shaders/launch/layout.hpp"

namespace tercet::shaders::gemm {
namespace {

constexpr std::int64_t kTileColumns = 4;
constexpr std::int64_t kMaxBandTiles = 4;
// What the longest sums of a convolution leave of an invocation's loop iterations.
constexpr std::int64_t kStoreIterations = 16384;

// A type as large as a sum of `type`.
DataType sum_type(DataType type) {
  return size_of(type) == 8 ? DataType::Uint64 : DataType::Uint32;
}

std::string_view macro_of(Access access) {
  if (access == Access::Scalars) return "SCALARS";
  return access == Access::AlongDepth ? "ALONG_DEPTH" : "ACROSS_LINES";
}

// Integers have none: the low bits of a wrapping sum do not depend on the sign.
std::string float_macros(DataType type) {
  if (!kFloats.contains(type)) return "";
  return fmt::format("#define FROM_FLOAT_BITS from_{0}\n#define TO_FLOAT_BITS to_{0}\n",
                     float_suffix(type));
}

// The lists that wide.shader takes.
std::string tile_lists(const Variant& variant) {
  std::string down = "#define FOR_EACH_DOWN(DO)";
  std::string across = "#define FOR_EACH_ACROSS(DO)";
  std::string tiles = "#define FOR_EACH_TILE(DO)";
  for (int j = 0; j < variant.tiles_across; ++j) across += fmt::format(" DO({})", j);
  for (int i = 0; i < variant.tiles_down; ++i) {
    down += fmt::format(" DO({})", i);
    for (int j = 0; j < variant.tiles_across; ++j) tiles += fmt::format(" DO({}, {})", i, j);
  }
  return fmt::format("{}\n{}\n{}\n", down, across, tiles);
}

// Scalar instructions for one step of a tile: 16 multiply-adds, and 8 elements to read and widen.
double operations_per_term(DataType type) {
  if (size_of(type) == 4) return 48;
  return size_of(type) == 8 || type == DataType::Float16 ? 176 : 80;
}

// Placing and storing a tile cost about as much as 8 terms, and the cache saves three of four
// loads.
void add_work(Launch& launch, std::int64_t invocations, const ProductPart& part,
              const Variant& variant) {
  const double steps =
      static_cast<double>(invocations) *
      static_cast<double>((part.terms + 8) * variant.tiles_down * variant.tiles_across);
  launch.operations += steps * operations_per_term(variant.type);
  launch.bytes += steps * 2 * static_cast<double>(size_of(variant.type));
}

// A tuned shape may have won on fewer terms. Cutting these anew would change the order of the sums.
void check_group_needs_no_cut(const ProductPart& part, const Variant& variant) {
  if (variant.tiles_down * variant.tiles_across == 1 &&
      variant.group_size <= KernelShape().group_size)
    return;
  Launch group;
  add_work(group, variant.group_size, part, variant);
  // The other half is left for a fused store.
  if (estimate_seconds(group) > kMaxJobSeconds / 2)
    fail(ErrorCode::Unsupported, "a group of this shape takes too long over {} terms", part.terms);
}

// A box that has whole sums never touches `partial`, but something must be bound there.
Operand partial_operand(const ProductPart& part, const View& output, DataType type) {
  if (part.is_first && part.is_last) return part.left;
  View view = part.result;
  view.type = sum_type(type);
  view.offset -= output.offset;
  return {kWorkspaceSlot, view};
}

// Adds what place_of() reads, and returns the number of invocations.
std::int64_t add_tiling(Parameters& parameters, const ProductPart& part, const Variant& variant) {
  const Dims& shape = part.result.shape;
  const std::int64_t batches = shape.slice(0, part.batch_rank).product();
  const std::int64_t rows = shape[part.batch_rank];
  // An invocation's tiles lie side by side in one line, or if that is one tile long, in several.
  const std::int64_t lines =
      divide_up(shape.slice(part.batch_rank + 1, shape.size() - 1).product(), variant.tiles_across);
  const std::int64_t column_tiles = divide_up(shape.back(), kTileColumns * variant.tiles_across);
  const std::int64_t row_tiles = divide_up(rows, variant.tile_rows * variant.tiles_down);
  const std::int64_t bands = divide_up(row_tiles, kMaxBandTiles);
  const std::int64_t band_tiles = divide_up(row_tiles, bands);

  parameters.add("batches", batches);
  parameters.add("rows", rows);
  parameters.add("columns", shape.back());
  add_count(parameters, "lines", lines);
  add_count(parameters, "column_tiles", column_tiles);
  add_count(parameters, "bands", bands);
  add_count(parameters, "band_tiles", band_tiles);
  return batches * bands * lines * column_tiles * band_tiles;
}

void add_strides(Parameters& parameters, const ProductPart& part) {
  const int row = part.batch_rank;
  const View& left = part.left.view;
  const View& right = part.right.view;
  parameters.add_axes("left_batch_axes", axes_between(left, 0, row));
  parameters.add("left_row_stride", left.strides[row]);
  parameters.add("left_depth_stride", left.strides[row + 1]);
  parameters.add_axes("right_batch_axes", axes_between(right, 0, row));
  parameters.add("right_depth_stride", right.strides[row]);
  parameters.add_axes("result_batch_axes", axes_between(part.result, 0, row));
  parameters.add("result_row_stride", part.result.strides[row]);
  parameters.add_axes("result_line_axes",
                      axes_between(part.result, row + 1, part.result.rank() - 1));
}

}  // namespace

std::int64_t granule(std::initializer_list<std::int64_t> strides, DataType type,
                     const GpuLimits& limits) {
  const auto widest =
      static_cast<std::int64_t>(binding_range(limits) / size_of(sum_type(type)) / 16);
  const auto is_near = [widest](std::int64_t stride) { return std::abs(stride) <= widest; };
  return std::all_of(strides.begin(), strides.end(), is_near) ? 4 : 1;
}

bool has_vectors(const View& view, int axis, const WorkAxis& work) {
  if (size_of(view.type) != 4 || work.granule != 4 || view.offset % 4 != 0) return false;
  for (int other = 0; other < view.rank(); ++other) {
    if (other != axis && view.shape[other] > 1 && view.strides[other] % 4 != 0) return false;
  }
  return view.strides[axis] == 1 && view.shape[axis] >= 4;
}

Shader product_shader(std::string_view family, const Variant& variant, std::string_view folder) {
  const auto& [type, left, right, tile_rows, store, group_size, down, across] = variant;
  Shader shader{.name = fmt::format("{}_{}", family, to_string(type)),
                .text = fmt::format(
                    "#define TILE_ROWS {}\n#define TILES_DOWN {}u\n#define TILES_ACROSS {}u\n{}",
                    tile_rows, down, across, float_macros(type)),
                .buffers = {"left", "right", "result", "partial"},
                .group_size = group_size};
  const bool is_wide = down * across > 1;
  if (is_wide) shader.text += tile_lists(variant);
  if (store) {
    store->check_iterations(tile_rows * kTileColumns * down * across, kStoreIterations);
    store->add_to(shader, kTileColumns);
    shader.name += "_" + store->name();
  }
  shader.text += fmt::format(
      "#include \"gemm/product.shader\" bytes={0} sum_bytes={1} result_bytes={2} left={3} "
      "right={4} "
      "store={5}\n"
      "#include \"{7}/{6}.shader\" bytes={0}\n",
      size_of(type), size_of(sum_type(type)), size_of(store ? store->result_type() : type),
      macro_of(left), macro_of(right), store ? "store_mapped_row" : "store_row",
      (is_wide ? "wide_" : "") + std::string(family), folder);
  return shader;
}

// A count too large for a divisor belongs to a box that will be cut further.
void add_count(Parameters& parameters, const std::string& name, std::int64_t count) {
  parameters.add(name, count);
  parameters.add_divisor(name + "_divisor", std::min(count, std::int64_t{1} << 31));
}

Launch product_launch(const ProductPart& part, const View& output, const Variant& variant) {
  Launch launch;
  launch.operands = {part.left,
                     part.right,
                     {kOutputSlot, part.result},
                     partial_operand(part, output, variant.type)};
  launch.invocations = add_tiling(launch.parameters, part, variant);
  add_strides(launch.parameters, part);
  launch.parameters.add("depth", part.right.view.shape[part.batch_rank]);
  launch.parameters.add("is_first", part.is_first ? 1 : 0);
  launch.parameters.add("is_last", part.is_last ? 1 : 0);

  // A group takes as long however few of its invocations have work.
  add_work(launch, std::max<std::int64_t>(launch.invocations, variant.group_size), part, variant);
  check_group_needs_no_cut(part, variant);
  if (variant.store) {
    launch.parameters.add("mapped_first", part.result.offset - output.offset);
    variant.store->add_to(launch, part.is_last ? part.result.size() : 0);
  }
  return launch;
}

Plan product_plan(Pass pass, const View& output, const Variant& variant) {
  Plan plan;
  for (const Piece& piece : pass.pieces) {
    for (const BoundRange& binding : piece.bindings) {
      if (binding.slot != kWorkspaceSlot) continue;
      plan.workspace_bytes = output.size() * size_of(sum_type(variant.type));
    }
  }
  plan.passes.push_back(std::move(pass));
  return plan;
}

}  // namespace tercet::shaders::gemm
