#include "shaders/product/variant.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/tensor/types.hpp"
#include "shaders/launch/layout.hpp"
#include "shaders/product/packing.hpp"

namespace tercet::shaders::product {
namespace {

// With fewer invocations than this, a Mali-G610 cannot hide the latency of its loads.
constexpr std::int64_t kFewInvocations = 768;
// A right factor that is not a constant repays packing once so many rows meet it.
constexpr std::int64_t kLeastStagedRows = 32;
constexpr std::int64_t kMostSharedTaps = 7;
constexpr std::int64_t kMostTeamRows = 16;

Arithmetic arithmetic_of(const Problem& problem, const KernelSpec& spec,
                         const GpuCapabilities& capabilities) {
  const bool is_dense = problem.multiplier == 0;
  if (problem.has_zero_points())
    return is_dense && capabilities.dot_products ? Arithmetic::Dots : Arithmetic::ExactFloats;
  if (!kFloats.contains(problem.type())) return Arithmetic::Wrapping;
  const bool has_halves = problem.type() == DataType::Float16 && spec.fast_math.half_arithmetic &&
                          capabilities.float16_arithmetic;
  return is_dense && has_halves ? Arithmetic::Halves : Arithmetic::Floats;
}

// Cuts fall on multiples of `granule`, unless so many steps would take up much of a binding.
std::int64_t granule_for(std::int64_t granule, std::initializer_list<std::int64_t> strides,
                         const GpuLimits& limits) {
  const auto widest = static_cast<std::int64_t>(binding_range(limits)) / 16 / granule;
  const auto is_near = [widest](std::int64_t stride) { return std::abs(stride) <= widest; };
  return std::ranges::all_of(strides, is_near) ? granule : 1;
}

std::int64_t mean_stride(const Channels& channels) {
  return channels.block > 0 ? channels.block_stride / channels.block : channels.lane_stride;
}

std::int64_t column_granule(const Problem& p, const GpuLimits& limits) {
  const std::initializer_list<std::int64_t> strides{
      p.right.strides[kColumn], mean_stride(p.result.channels),
      p.bias ? p.bias->strides[kColumn] : 0, p.multiplier > 0 ? mean_stride(p.left.channels) : 0};
  const std::int64_t granule =
      std::max(granule_for(Panels::kColumns, strides, limits), granule_for(4, strides, limits));
  if (p.padding_lanes == 0) return granule;
  // No part may have only padding lanes.
  const std::int64_t block = p.result.channels.block;
  return p.extents[kGroup] > 1 || block == 0 ? divide_up(p.extents[kColumn], 4) * 4
                                             : std::max(granule, block);
}

ByAxis<std::int64_t> granules_of(const Problem& p, const GpuLimits& limits) {
  ByAxis<std::int64_t> granules{1, 1, 1, 1, 1, 1, 1, 1, 1};
  const std::int64_t step =
      p.has_window() ? std::min(p.sliding[2].stride(), p.sliding[2].input()) : 1;
  granules[kX] = granule_for(4, {p.left.strides[kX] * step, p.result.strides[kX]}, limits);
  granules[kColumn] = column_granule(p, limits);
  granules[kDepth] = granule_for(std::max<std::int64_t>(kQuadBytes / size_of(p.type()), 4),
                                 {p.left.channels.lane_stride, p.right.strides[kDepth]}, limits);
  return granules;
}

// Whether every element whose channel or column is a multiple of `count` lies at such a multiple.
bool is_aligned(const Problem& problem, const Array& array, std::int64_t count) {
  const View& batches = array.batches;
  for (int axis = 0; axis < batches.rank(); ++axis) {
    if (batches.shape[axis] > 1 && batches.strides[axis] % count != 0) return false;
  }
  for (int axis = 0; axis < kAxisCount; ++axis) {
    const bool slides = array.slot == 0 && problem.has_window() && axis >= kZ && axis <= kX;
    const std::int64_t extent = slides ? problem.sliding[axis - kZ].input() : problem.extents[axis];
    if (axis != kColumn && extent > 1 && array.strides[axis] % count != 0) return false;
  }
  return batches.offset % count == 0 && array.channels.block % count == 0 &&
         array.channels.block_stride % count == 0;
}

bool has_vectors_of_channels(const Problem& problem, const Array& image, std::int64_t count) {
  return image.channels.lane_stride == 1 && is_aligned(problem, image, count);
}

int left_words_of(const Problem& problem, const Variant& variant, const GpuLimits& limits) {
  const auto bytes = static_cast<int>(size_of(problem.type()));
  if (problem.multiplier > 0) {
    const bool has_fours = problem.multiplier == 1 && variant.granules[kColumn] % 4 == 0 &&
                           has_vectors_of_channels(problem, problem.left, 4);
    return has_fours ? bytes : 0;
  }
  if (bytes * variant.word_terms != 4) return 0;
  const std::int64_t depth =
      problem.has_whole_words
          ? divide_up(problem.extents[kDepth], variant.word_terms) * variant.word_terms
          : problem.extents[kDepth];
  // Widened terms take registers of their own.
  const bool widens = variant.word_terms > 1 && (variant.arithmetic == Arithmetic::Floats ||
                                                 variant.arithmetic == Arithmetic::ExactFloats);
  // So do wide addresses, and the counters of sums that are carried, beside those of a window.
  const bool lacks_registers =
      problem.has_window() && variant.word_terms > 1 &&
      (limits.has_wide_addresses || variant.arithmetic == Arithmetic::Halves);
  // A narrow right factor that is read by elements has an address for each of them.
  const bool is_crowded = limits.has_wide_addresses && variant.arithmetic == Arithmetic::Dots &&
                          variant.right == RightForm::Elements;
  const int most = widens || lacks_registers ? 2 : 4;
  for (int words = is_crowded ? 1 : most; words > 0; words /= 2) {
    const int terms = words * variant.word_terms;
    if (terms == 1 || (depth % terms == 0 && variant.granules[kDepth] % terms == 0 &&
                       has_vectors_of_channels(problem, problem.left, terms)))
      return words;
  }
  return 0;
}

RightForm right_form_of(const Problem& problem, const Variant& variant, const KernelSpec& spec,
                        const GpuLimits& limits) {
  if (size_of(problem.type()) > 4 || variant.granules[kColumn] % 4 != 0) return RightForm::Elements;
  const bool can_pack = variant.granules[kDepth] % variant.word_terms == 0 &&
                        Panels(problem, variant.word_terms).are_affordable(limits);
  if (can_pack && spec.is_constant(1)) return RightForm::Packed;
  if (size_of(problem.type()) == 4 && problem.right.strides[kColumn] == 1 &&
      is_aligned(problem, problem.right, 4))
    return RightForm::Rows;
  const std::int64_t rows = problem.extents[kZ] * problem.extents[kY] * problem.extents[kX];
  const bool is_worth_a_pass = rows >= kLeastStagedRows && problem.multiplier == 0 &&
                               problem.extents[kColumn] * problem.extents[kDepth] >= 256;
  return can_pack && is_worth_a_pass && binds_whole(spec.inputs[1], limits) ? RightForm::Staged
                                                                            : RightForm::Elements;
}

StoreForm store_form_of(const Problem& problem, const Variant& variant) {
  if (problem.result.channels.lane_stride != 1) return StoreForm::Down;
  const bool is_in_fours = (problem.extents[kColumn] + problem.padding_lanes) % 4 == 0 &&
                           (problem.extents[kGroup] == 1 || problem.extents[kColumn] % 4 == 0) &&
                           variant.granules[kColumn] % 4 == 0;
  return is_in_fours && is_aligned(problem, problem.result, 4) ? StoreForm::Aligned
                                                               : StoreForm::Across;
}

// It decides the order of the sums, so it looks at neither the layout nor what is fused.
bool needs_teams(const Problem& problem, const KernelSpec& spec, const GpuLimits& limits) {
  const std::int64_t rows = problem.extents[kX];
  const std::int64_t depth = problem.extents[kDepth];
  if (problem.has_window() || rows > (is_matmul(spec.primitive) ? kMostTeamRows : 1) ||
      depth < kTeamSize * 16 || depth > kTeamSize * 2 * kLongestHalfSum ||
      size_of(problem.type()) > 4)
    return false;
  const std::int64_t tiles =
      problem.lines() * divide_up(rows, 4) * divide_up(problem.extents[kColumn], 4);
  // One row makes a quarter as much of each load, so it needs more of them in flight.
  return tiles < kFewInvocations * (rows == 1 ? 4 : 1) && binds_whole(spec.inputs[0], limits) &&
         binds_whole(spec.inputs[1], limits);
}

TileShape tile_for(const Problem& problem, const Variant& variant, const GpuLimits& limits) {
  if (problem.multiplier > 0) return {4, 4};
  if (problem.extents[kX] == 1 && variant.store != StoreForm::Down) return {1, 4};
  const std::int64_t vectors = divide_up(problem.extents[kColumn], 4);
  const std::int64_t invocations =
      problem.lines() * divide_up(problem.extents[kX], 4) * vectors / 2;
  const bool has_room = variant.left_words > 0 && variant.right != RightForm::Elements &&
                        variant.arithmetic != Arithmetic::ExactFloats && !limits.has_wide_addresses;
  const bool wastes_little = vectors % 2 == 0 || vectors > 8;
  return {4, has_room && wastes_little && invocations >= kFewInvocations ? 8 : 4};
}

bool is_all_zeros(const KernelSpec& spec, const Array& zero_points) {
  return spec.facts_about(zero_points.slot).uniform_byte ==
         static_cast<std::uint8_t>(flip_of(zero_points.batches.type));
}

}  // namespace

Variant::Variant(const Problem& problem, const KernelSpec& spec, const GpuLimits& limits,
                 const KernelShape& shape)
    : arithmetic(arithmetic_of(problem, spec, limits.capabilities)),
      granules(granules_of(problem, limits)),
      group_size(shape.group_size),
      fused(FusedCode::for_store(spec, limits)) {
  if (problem.multiplier == 0 && arithmetic != Arithmetic::Wrapping)
    word_terms = static_cast<int>(4 / size_of(problem.type()));
  right = right_form_of(problem, *this, spec, limits);
  left_words = left_words_of(problem, *this, limits);
  store = store_form_of(problem, *this);
  tile = tile_for(problem, *this, limits);
  // One row or a depthwise filter has no use for more rows or columns.
  if (shape.tile != TileShape() && problem.multiplier == 0)
    tile = {tile.rows == 1 ? 1 : shape.tile.rows, shape.tile.columns};
  if (store != StoreForm::Down && needs_teams(problem, spec, limits)) {
    way = Way::Team;
    tile = {std::min(tile.rows, 4), 4};
    group_size = 4 * kTeamSize;
  }
  // A tile lies in one panel.
  if (granules[kColumn] % tile.columns != 0) tile.columns = 4;
  // Only panels have padding for a tile's later vectors to read.
  while (right == RightForm::Rows && divide_up(problem.extents[kColumn], 4) * 4 % tile.columns != 0)
    tile.columns /= 2;
  has_aligned_bias = problem.bias && problem.bias->strides[kColumn] == 1 &&
                     granules[kColumn] % 4 == 0 && is_aligned(problem, *problem.bias, 4);
  if (problem.multiplier > 0 && problem.extents[kTapX] <= kMostSharedTaps &&
      problem.sliding[2].dilation() == 1 && problem.sliding[2].stride() <= 2 && left_words > 0) {
    shared_taps = static_cast<int>(problem.extents[kTapX]);
    granules[kTapX] = shared_taps;
  }
  carries = problem.multiplier == 0 && way != Way::Team &&
            (arithmetic == Arithmetic::Halves || arithmetic == Arithmetic::ExactFloats) &&
            problem.taps() * divide_up(problem.extents[kDepth], word_terms) > kLongestHalfSum;
  needs_row_sums = problem.right_zero && !is_all_zeros(spec, *problem.right_zero);
}

}  // namespace tercet::shaders::product
